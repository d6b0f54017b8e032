import os
import subprocess
import sys
from pathlib import Path

import pytest

import caffe
from nets import classifier_spec

caffe.init_log(1)


@pytest.fixture
def net():
    caffe.set_random_seed(1)
    return caffe.Net(classifier_spec(), caffe.TEST)


@pytest.fixture
def python(tmp_path):
    """Runs another interpreter in an empty folder, with this one's `caffe`."""
    environment = os.environ | {"PYTHONPATH": str(Path(caffe.__file__).parents[1])}

    def run(*arguments, **variables):
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment | variables,
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )

    return run
