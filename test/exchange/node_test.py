"""The tests that ship with ONNX, for the operators in the table of docs/onnx.md."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from conversions import ROOT, CommandError, assert_agree, run_onnx

BOOL, FLOAT, INT64 = onnx.TensorProto.BOOL, onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
DATA = Path(onnx.__file__).parent / "backend/test/data"
ROWS = re.findall(r"^\| (`[A-Z][^|]*)\|", (ROOT / "docs/onnx.md").read_text(), re.MULTILINE)
SUPPORTED = set(re.findall(r"`(\w+)`", " ".join(ROWS)))

# The tests feed weights and settings as inputs. These operators take any number of blobs.
TAKE_BLOBS = {
    "Add",
    "And",
    "Concat",
    "Div",
    "Equal",
    "Gemm",
    "Greater",
    "GreaterOrEqual",
    "Less",
    "LessOrEqual",
    "MatMul",
    "Max",
    "Mean",
    "Min",
    "Mul",
    "Or",
    "PRelu",
    "Sub",
    "Sum",
    "Where",
}

# The limits that the table gives.
REFUSED = re.compile(
    r"with_argmax|training_mode|training_dropout(?!_zero_ratio$)|dropout.*mask"
    r"|tf_crop_and_resize|empty_set|allowzero|peepholes|scatternd_"
)

# Where the stored outputs are not those of runtimes, which line up the corners of the real output.
AS_RUNTIME = re.compile(r"resize_downsample_scales_\w+_align_corners")


def find_cases():
    seen = Counter()
    for file in sorted([*DATA.glob("node/*/model.onnx"), *DATA.glob("pytorch-*/*/model.onnx")]):
        graph = onnx.load(file).graph
        types = frozenset(node.op_type for node in graph.node) - {"Constant"}
        first, output = (
            value.type.tensor_type.elem_type
            for value in ((*graph.input, *graph.output)[0], graph.output[0])
        )
        real = first in (FLOAT, BOOL) and output in (FLOAT, BOOL, INT64)
        if types and types <= SUPPORTED and real and "expanded" not in file.parent.name:
            seen[types] += 1
            quick = len(types) == 1 and seen[types] == 1
            yield pytest.param(
                file.parent, id=file.parent.name, marks=[] if quick else pytest.mark.slow
            )


def stored(folder, role, values):
    files = [folder / f"test_data_set_0/{role}_{index}.pb" for index in range(len(values))]
    return {
        value.name: numpy_helper.to_array(onnx.load_tensor(file))
        for value, file in zip(values, files, strict=True)
    }


@pytest.mark.parametrize("constants", ["few", pytest.param("all", marks=pytest.mark.slow)])
@pytest.mark.parametrize("folder", list(find_cases()))
def test_node(doppio, folder, constants):
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = stored(folder, "input", [value for value in graph.input if value.name not in weights])
    want = stored(folder, "output", graph.output)
    if AS_RUNTIME.search(folder.name):
        want = run_onnx(folder / "model.onnx", inputs)
    if constants == "all" or not {node.op_type for node in graph.node} <= TAKE_BLOBS:
        for name in list(inputs)[1:]:
            graph.initializer.append(numpy_helper.from_array(inputs.pop(name), name))
    if "LayerNormalization" in {node.op_type for node in graph.node}:
        del graph.output[1:]
        want = {"Y": want["Y"]}
    onnx.save(model, doppio.folder / "model.onnx")

    if REFUSED.search(folder.name) or any(np.size(value) == 0 for value in want.values()):
        with pytest.raises(CommandError):
            doppio.import_onnx(doppio.folder / "model.onnx")
    else:
        assert_agree(doppio.predict(doppio.import_onnx(doppio.folder / "model.onnx"), inputs), want)
