"""Writes small ONNX models to a folder, as seeds for the fuzzer: write_seeds.py FOLDER

They are ONNX's node tests, and the graphs of the import's tests.
"""

import sys
import tempfile
from pathlib import Path

import onnx

from conversions import Doppio, save
from import_idioms_test import CONSTANTS, IDIOMS
from import_sizes_test import BAKED, save_baked
from import_test import NETWORK, WEIGHTS
from node_cases import find_cases

LARGEST = 3000


def node_tests():
    for case in find_cases():
        model, inputs = case.with_constants()
        if model.ByteSize() <= LARGEST and all(x.size <= LARGEST for x in inputs.values()):
            yield case.name, model


def read_without_spare_constants(path):
    model = onnx.load(path)
    used = {name for node in model.graph.node for name in node.input}
    for constant in list(model.graph.initializer):
        if constant.name not in used:
            model.graph.initializer.remove(constant)
    return model


def import_tests():
    with tempfile.TemporaryDirectory() as folder:
        doppio = Doppio(None, Path(folder))
        yield "network", onnx.load(save(doppio, NETWORK, WEIGHTS))
        for name, (nodes, _) in IDIOMS.items():
            text = f"net (float[2, 4, 5, 8] x) => (float[] y) {{ {nodes} }}"
            yield f"idiom_{name}", read_without_spare_constants(save(doppio, text, CONSTANTS))
        for name, nodes in BAKED.items():
            yield f"baked_{name}", read_without_spare_constants(save_baked(doppio, nodes, 2))


if __name__ == "__main__":
    for name, model in [*node_tests(), *import_tests()]:
        (Path(sys.argv[1]) / name).write_bytes(model.SerializeToString())
