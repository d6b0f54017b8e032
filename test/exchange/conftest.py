from pathlib import Path

import pytest

from conversions import Doppio


def pytest_addoption(parser):
    parser.addoption("--doppio", type=Path, help="the command to test")
    parser.addoption("--thorough", action="store_true", help="run the slow cases too")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only with --thorough")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("thorough"):
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture
def doppio(request, tmp_path):
    return Doppio(request.config.getoption("doppio").absolute(), tmp_path)
