"""usage: public_models.py DOPPIO FOLDER

Exports each model in FOLDER, and compares what ONNX Runtime gives with its expected outputs.
"""

import sys
import tempfile
from pathlib import Path

from conversions import Doppio, Net, arrays, assert_agree, run_onnx


def confident(outputs):
    """Only the detections that score above 0.1."""
    return {
        name: value[0, 0][value[0, 0, :, 2] > 0.1] if name == "detection_out" else value
        for name, value in outputs.items()
    }


def check(doppio, folder):
    net = Net(folder / "deploy.prototxt", folder / "weights.caffemodel")
    expected = folder / "expected.npz"
    if not expected.exists():
        doppio.export_onnx(net, "--check", f"--python={sys.executable}")
        return
    inputs, want = arrays(expected, "in."), arrays(expected, "out.")
    shapes = ",".join(f"{name}={'x'.join(map(str, value.shape))}" for name, value in inputs.items())
    model = doppio.export_onnx(net, f"--input_shape={shapes}", f"--blobs={','.join(want)}")
    assert_agree(confident(run_onnx(model, inputs)), confident(want))


def main():
    program, models = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        for definition in sorted(models.glob("*/deploy.prototxt")):
            check(Doppio(program, Path(scratch)), definition.parent)
            print(f"ok  {definition.parent.name}")


if __name__ == "__main__":
    main()
