"""Exports torchvision's architectures with random weights, imports them, and compares the outputs.

usage: architectures.py DOPPIO [--models FOLDER] [NAME...]
"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch import nn

from conversions import Doppio, assert_agree, open_onnx, run_opencv

SIDE = 64
CLASSES = 10
TORCHVISION = [
    "resnet18",
    "resnet50",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "efficientnet_b0",
    "squeezenet1_1",
    "densenet121",
    "shufflenet_v2_x0_5",
]


def convolutions(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class UNet(nn.Module):
    """Enlarges in each of the usual ways."""

    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList(convolutions(inputs, 8) for inputs in (3, 8, 8, 8, 8))
        self.enlarge = nn.ModuleList(
            [
                nn.ConvTranspose2d(8, 8, 2, stride=2),
                nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
                nn.Upsample(scale_factor=2, mode="bilinear"),
                nn.Upsample(scale_factor=2),
            ]
        )
        self.up = nn.ModuleList(convolutions(16, 8) for _ in self.enlarge)
        self.classify = nn.Conv2d(8, CLASSES, 1)

    def forward(self, x):
        levels = [self.down[0](x)]
        for down in self.down[1:]:
            levels.append(down(nn.functional.max_pool2d(levels[-1], 2)))
        x = levels.pop()
        for enlarge, up in zip(self.enlarge, self.up, strict=True):
            x, skip = enlarge(x), levels.pop()
            lack = skip.size(3) - x.size(3)
            x = nn.functional.pad(x, [lack // 2, lack - lack // 2] * 2)
            x = up(torch.cat([skip, x], 1))
        return self.classify(x)


def build(name):
    """With statistics that fit the weights, or the outputs would hardly depend on the input."""
    torch.manual_seed(0)
    model = UNet() if name == "unet" else torchvision.models.get_model(name, num_classes=CLASSES)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
    with torch.no_grad():
        model(torch.randn(8, 3, SIDE, SIDE))
    return model.eval()


def export(name, exporter, path):
    options = {
        "dynamo": {"verbose": False},
        "torchscript": {"dynamo": False, "dynamic_axes": {"image": {0: "batch"}}},
    }[exporter]
    sample = torch.randn(1, 3, SIDE, SIDE)
    torch.onnx.export(
        build(name), (sample,), path, input_names=["image"], output_names=["scores"], **options
    )


def check(doppio, model):
    images = np.random.default_rng(0).standard_normal((2, 3, SIDE, SIDE), np.float32)
    session = open_onnx(model)
    each = [session.run(None, {"image": image[None]})[0] for image in images]
    want = {"scores": np.concatenate(each)}
    net = doppio.import_onnx(model)
    assert_agree(doppio.predict(net, {"image": images}), want)
    doppio.train_with_loss(net, {"image": images}, "scores")
    strict = doppio.import_onnx(model, "--strict_caffe")
    assert_agree(doppio.predict(strict, {"image": images}), want)
    assert_agree({"scores": run_opencv(strict, images)}, want)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("doppio", type=Path)
    parser.add_argument("names", nargs="*", default=[*TORCHVISION, "unet"])
    parser.add_argument("--models", type=Path, help="keeps the ONNX files for the next run")
    arguments = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        doppio = Doppio(arguments.doppio, Path(folder))
        for name in arguments.names:
            for exporter in ("dynamo", "torchscript"):
                model = (arguments.models or Path(folder)) / f"{name}_{exporter}.onnx"
                if not model.exists():
                    export(name, exporter, model)
                try:
                    check(doppio, model)
                    print(f"ok      {model.stem}", flush=True)
                except AssertionError as error:
                    failures += 1
                    print(f"FAILED  {model.stem}: {error}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
