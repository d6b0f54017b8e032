"""Holds the models that Doppio reads from a config and safetensors to their own libraries.

Each must give its library's outputs at two sizes: from its folder, as a prototxt and a caffemodel,
and exported, in ONNX Runtime. An image must be prepared as the library prepares it.

usage: check_models.py DOPPIO [MODEL...]
A model is a name on huggingface.co, a folder, or an architecture of timm, with random weights.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from huggingface_hub import snapshot_download
from PIL import Image

import libraries
from conversions import Doppio, Net, assert_agree, run_onnx

MODELS = [
    "timm/resnet18.a1_in1k",
    "timm/resnet50.a1_in1k",
    "microsoft/resnet-50",
    "google/vit-base-patch16-224",
    "facebook/dinov2-small",
    "sentence-transformers/all-MiniLM-L6-v2",
    "resnet10t",
    "resnet26d",
    "resnet50c",
    "resnet50s",
    "resnext50_32x4d",
    "wide_resnet50_2",
    "deit_tiny_patch16_224",
    "vit_small_patch32_224",
]
MOST_MEAN_PIXEL_ERROR = 0.5  # Of 255.


def folder_of(model, scratch):
    if Path(model).is_dir():
        return Path(model)
    if "/" in model:
        return Path(snapshot_download(model, allow_patterns=["*.json", "model*.safetensors"]))
    torch.manual_seed(0)
    net = timm.create_model(model)
    with torch.no_grad():
        for weight in net.parameters():
            weight.add_(0.02 * torch.randn_like(weight))  # The last factor of a block starts at 0.
    timm.models.save_for_hf(net, scratch / model, safe_serialization=True)
    return scratch / model


def relative_error(got, want):
    assert_agree(got, want)
    return max(
        np.abs(got[name] - value).max() / np.abs(value).max() for name, value in want.items()
    )


def check_outputs(doppio, folder):
    config = libraries.config_of(folder)
    if "vocab_size" in config:
        cases = [
            libraries.random_tokens(config["vocab_size"], *size) for size in ((3, 19), (1, 200))
        ]
    else:
        cases = [libraries.random_images(2, 224), libraries.random_images(1, 160)]
    imported = doppio.import_onnx(folder)
    doppio.export_onnx(Net(folder))
    worst = 0
    for inputs in cases:
        want = libraries.outputs_of(folder, inputs)
        for net in (Net(folder), imported):
            worst = max(worst, relative_error(doppio.predict(net, inputs), want))
        assert_agree(run_onnx(doppio.folder / "exported.onnx", inputs), want)
    return f"outputs within {worst:.1e} of their largest"


def check_preprocessing(doppio, folder):
    blocks = np.random.default_rng(0).integers(20, 236, (75, 75, 3), np.uint8)
    image = Image.fromarray(blocks).resize((300, 300), Image.Resampling.NEAREST)
    image.save(doppio.folder / "image.png")
    output = doppio.folder / "pixels.npz"
    flags = ["--blobs=pixel_values", f"--output={output}"]
    doppio.run("predict", f"--model={folder}", *flags, doppio.folder / "image.png")
    want = libraries.pixels_of(folder, image)
    got = np.load(output)["pixel_values"]
    # Of an odd margin, torchvision may crop the larger half first, and Doppio the smaller.
    differences = (got - want, got[..., 1:, 1:] - want[..., :-1, :-1])
    error = min(np.abs(each).mean() for each in differences) * np.std(blocks) / np.std(want)
    assert error < MOST_MEAN_PIXEL_ERROR, f"the pixels are off by {error:.2f} levels on average"
    return f"pixels within {error:.2f} levels on average"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("doppio")
    parser.add_argument("models", nargs="*", default=MODELS)
    arguments = parser.parse_args()
    failed = 0
    for model in arguments.models:
        with tempfile.TemporaryDirectory() as scratch:
            doppio = Doppio(arguments.doppio, Path(scratch))
            folder = folder_of(model, doppio.folder)
            try:
                results = [check_outputs(doppio, folder)]
                if "vocab_size" not in libraries.config_of(folder):
                    results.append(check_preprocessing(doppio, folder))
                print(f"{model}: {'; '.join(results)}", flush=True)
            except AssertionError as error:
                failed += 1
                print(f"{model}: FAILED: {error}", flush=True)
    print(f"{len(arguments.models) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
