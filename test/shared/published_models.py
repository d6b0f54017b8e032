#!/usr/bin/python3
"""usage: published_models.py FOLDER

Runs the trained models in FOLDER/public/models, and inspects the definitions in FOLDER/public/zoo.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

DOPPIO = Path(__file__).resolve().parents[2] / "bazel-bin/tools/doppio"

# What a definition may be refused for. Each names what is missing, or what the file is instead.
GOOD_REASONS = re.compile(
    r"It is from .*, and is not built into Doppio"
    r"|give the shape of"
    r"|holds a solver's settings"
    r"|81 elements, which do not fill the shape \(-1, 21\)"  # COCO's classes, in a net for VOC.
    r"|expected integer, got: cls\dx"  # A template, with its numbers of classes left to fill in.
)


def run(*words):
    return subprocess.run([DOPPIO, *words], capture_output=True, text=True, check=False)


def predict(model, *words):
    files = f"--model={model}/deploy.prototxt", f"--weights={model}/weights.caffemodel"
    done = run("predict", *files, *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def confident(detections):
    rows = detections.reshape(-1, 7)
    return rows[rows[:, 2] > 0.1]


def gives_expected_outputs(model):
    expected = np.load(model / "expected.npz")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = []
        for key in (key for key in expected if key.startswith("in.")):
            np.save(f"{scratch}/{len(inputs)}.npy", expected[key])
            inputs.append(f"{key[3:]}={scratch}/{len(inputs)}.npy")
        predict(model, "--input=" + ",".join(inputs), f"--output={scratch}/out.npz")
        outputs = np.load(f"{scratch}/out.npz")
        for key in (key for key in expected if key.startswith("out.")):
            got, want = outputs[key[4:]], expected[key]
            if key == "out.detection_out":
                got, want = confident(got), confident(want)
            assert got.shape == want.shape, f"{key} is {got.shape}, not {want.shape}"
            error = np.abs(got - want).max()
            assert error <= 1e-3 * np.abs(want).max() + 1e-5, f"{key} is off by {error}"


def finds_the_face(model):
    # At its declared 640 x 640 the face is larger than this model finds, in OpenCV too.
    flags = "--mean=104,117,123", "--resize=320", "--json"
    printed = predict(model, *flags, model.parent / "astronaut.jpg")
    faces = json.loads(printed)["items"][0]["outputs"]["detection_out"]["detections"]
    assert len(faces) == 1, faces
    face = faces[0]
    left, top, right, bottom = face["box"]
    assert face["score"] > 0.9, face
    assert 160 < left < 225 < right < 290 and 40 < top < 120 < bottom < 200, face


def enlarges_better_than_interpolation(model):
    truth = cv2.imread(str(model.parent / "astronaut.jpg"))[20:220, 120:320]
    small = cv2.resize(truth, (100, 100), interpolation=cv2.INTER_AREA)
    with tempfile.TemporaryDirectory() as scratch:
        cv2.imwrite(f"{scratch}/small.png", small)
        flags = "--resize=none", "--std=255", "--channel_order=RGB"
        predict(model, *flags, f"{scratch}/small.png", f"--output={scratch}/large.png")
        large = cv2.imread(f"{scratch}/large.png")
    border = (len(truth) - len(large)) // 2
    inside = np.s_[border:-border, border:-border]
    ours = cv2.PSNR(large, truth[inside])
    linear = cv2.PSNR(cv2.resize(small, (200, 200))[inside], truth[inside])
    assert ours > linear, f"{ours:.1f} dB, against {linear:.1f} dB for bilinear resizing"


def has_shapes_or_good_reasons(definition, shapes):
    done = run("inspect", f"--model={definition}", "--json")
    if shapes is None and "only with phase TRAIN" in done.stderr:
        done = run("inspect", f"--model={definition}", "--json", "--phase=TRAIN")
    if done.returncode == 1 and shapes is None:
        message = done.stderr[done.stderr.index("error: ") :].splitlines()
        for reason in message[1:] or message:
            assert GOOD_REASONS.search(reason), reason
        return
    assert done.returncode == 0, done.stderr
    blobs = json.loads(done.stdout)["blobs"]
    for blob, shape in (shapes or {}).items():
        assert blobs[blob] == shape, f"{blob} is {blobs[blob]}, not {shape}"


def failure_of(check):
    function, subject, *more = check
    try:
        function(subject, *more)
    except AssertionError as error:
        return f"{subject}: {function.__name__}: {error}"
    return None


def main(public):
    models, zoo = public / "models", public / "zoo"
    checks = [(gives_expected_outputs, file.parent) for file in models.glob("*/expected.npz")]
    checks.append((finds_the_face, models / "retinaface"))
    checks.append((enlarges_better_than_interpolation, models / "upresnet10"))
    for name, shapes in json.loads((zoo / "shapes.json").read_text()).items():
        checks.append((has_shapes_or_good_reasons, zoo / name, shapes))
    os.environ["OMP_NUM_THREADS"] = "1"
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [failure for failure in pool.map(failure_of, checks) if failure]
    print(*failures, f"{len(checks) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) / "public") if len(sys.argv) == 2 else __doc__)
