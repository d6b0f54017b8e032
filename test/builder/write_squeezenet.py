"""Writes SqueezeNet 1.0 with random weights twice: for the example, and as Caffe would have it.

usage: write_squeezenet.py FOLDER
"""

import itertools
import sys
from pathlib import Path

import numpy as np

FIRES = [(16, 64), (16, 64), (32, 128), (32, 128), (48, 192), (48, 192), (64, 256), (64, 256)]


class Writer:
    def __init__(self, folder):
        self.arrays = folder / "cnn_data" / "squeezenet_v1.0_model"
        self.arrays.mkdir(parents=True, exist_ok=True)
        self.random = np.random.default_rng(1)
        self.forms = itertools.cycle(itertools.product([np.float32, np.float64], "CF"))
        self.layers = []
        self.weights = {}

    def layer(self, name, kind, bottoms, options=""):
        reads = "".join(f"bottom: '{bottom}' " for bottom in bottoms)
        self.layers.append(
            f"layer {{ name: '{name}' type: '{kind}' {reads}top: '{name}' {options} }}"
        )
        return name

    def convolution(self, name, bottom, inputs, outputs, size, options=""):
        spread = np.sqrt(2 / (inputs * size * size))
        weights = self.random.normal(0, spread, (outputs, inputs, size, size))
        biases = self.random.normal(0, 0.1, outputs)
        dtype, order = next(self.forms)
        for index, (suffix, values) in enumerate([("w", weights), ("b", biases)]):
            np.save(self.arrays / f"{name}_{suffix}.npy", values.astype(dtype, order=order))
            self.weights[f"{name}.{index}"] = values.astype(np.float32)
        options = f"convolution_param {{ num_output: {outputs} kernel_size: {size} {options} }}"
        self.layer(name, "Convolution", [bottom], options)
        return self.layer(f"{name}_relu", "ReLU", [name])

    def max_pool(self, bottom):
        options = "pooling_param { pool: MAX kernel_size: 3 stride: 2 }"
        return self.layer(f"{bottom}_pool", "Pooling", [bottom], options)

    def fire(self, name, bottom, inputs, squeezed, expanded):
        narrow = self.convolution(f"{name}_squeeze1x1", bottom, inputs, squeezed, 1)
        left = self.convolution(f"{name}_expand1x1", narrow, squeezed, expanded, 1)
        right = self.convolution(f"{name}_expand3x3", narrow, squeezed, expanded, 3, "pad: 1")
        return self.layer(name, "Concat", [left, right])


def main(folder):
    writer = Writer(folder)
    blob = writer.layer("data", "Input", [], "input_param { shape { dim: [2, 3, 224, 224] } }")
    blob = writer.max_pool(writer.convolution("conv1", blob, 3, 96, 7, "stride: 2"))
    channels = 96
    for number, (squeezed, expanded) in enumerate(FIRES, start=2):
        blob = writer.fire(f"fire{number}", blob, channels, squeezed, expanded)
        channels = 2 * expanded
        if number in (4, 8):
            blob = writer.max_pool(blob)
    blob = writer.convolution("conv10", blob, channels, 1000, 1)
    blob = writer.layer("pool10", "Pooling", [blob], "pooling_param { pool: AVE kernel_size: 13 }")
    writer.layer("prob", "Softmax", [blob])

    (folder / "net.prototxt").write_text("\n".join(writer.layers))
    np.savez(folder / "weights.npz", **writer.weights)
    np.save(folder / "input.npy", writer.random.normal(0, 0.3, (2, 3, 224, 224)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
