"""Writes samples/: tiny models with random weights, and what their own libraries make of them.

Needs the packages of test/exchange/pytorch_requirements.txt. The tests need none of them.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import timm
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import save_file

import libraries

SAMPLES = Path(__file__).parent / "samples"
LABELS = {"id2label": {0: "ant", 1: "bee", 2: "cat"}}
TRANSFORMER = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
BERT = {**TRANSFORMER, "vocab_size": 20, "intermediate_size": 12, "max_position_embeddings": 16}
HALVES = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n")


def perturbed(model):
    """With no weight at its first value, and each exact in float16, in which they are stored."""
    for name, array in model.state_dict().items():
        if array.is_floating_point():
            noise = torch.rand_like(array) if "running_var" in name else torch.randn_like(array)
            array.copy_((array + 0.2 * noise).half())
    return model.eval()


def write_cases(folder, cases, outputs_of):
    arrays = {}
    for index, inputs in enumerate(cases):
        for role, values in (("in", inputs), ("out", outputs_of(inputs))):
            arrays |= {f"{index}.{role}.{name}": value for name, value in values.items()}
    np.savez_compressed(folder / "expected.npz", **arrays)


def coarse_images(batch, size):
    """With few values, so that they compress."""
    return {name: x.round() for name, x in libraries.random_images(batch, size).items()}


def write_timm(name, architecture, model, resized):
    """`resized` gives the model for images of another size."""
    folder = SAMPLES / name
    preparation = {"input_size": [3, 32, 32], "crop_pct": 0.8, "interpolation": "bicubic"}
    preparation |= {"mean": [0.4, 0.5, 0.6], "std": [0.2, 0.25, 0.5]}
    config = {"architecture": architecture, "label_names": list(LABELS["id2label"].values())}
    write_json(folder / "config.json", config | {"pretrained_cfg": preparation})
    save_file(dict(perturbed(model).half().state_dict()), folder / "model.safetensors")

    def outputs_of(inputs):
        images = torch.from_numpy(inputs["pixel_values"])
        return {"logits": resized(model.float(), images.shape[2])(images).numpy()}

    write_cases(folder, [coarse_images(2, 32), coarse_images(1, 24)], outputs_of)


def resized_vit(model, size):
    model.set_input_size((size, size))
    return model


def write_transformers(name, model, processor=None, **saving):
    folder = SAMPLES / name
    perturbed(model).half().save_pretrained(folder, **saving)
    if processor:
        processor.save_pretrained(folder)
        cases = [coarse_images(2, 32), coarse_images(1, 48)]
    else:
        cases = [libraries.random_tokens(20, 3, 7), libraries.random_tokens(20, 1, 16)]
    write_cases(folder, cases, lambda inputs: libraries.outputs_of(folder, inputs))


def write_image():
    pixels = np.random.default_rng(0).integers(40, 216, (52, 65, 3), np.uint8)
    image = Image.fromarray(pixels)
    image.save(SAMPLES / "image.png")
    names = ["timm_resnet", "resnet", "vit", "dinov2"]
    prepared = {name: libraries.pixels_of(SAMPLES / name, image) for name in names}
    np.savez_compressed(SAMPLES / "prepared.npz", **prepared)


@torch.no_grad()
def main():
    shutil.rmtree(SAMPLES, ignore_errors=True)
    torch.manual_seed(0)
    resnet = timm.models.resnet
    basic = resnet.ResNet(resnet.BasicBlock, (2, 1, 1, 1), num_classes=3, channels=(4, 4, 8, 8))
    write_timm("timm_resnet", "resnet18", basic, lambda model, _: model)
    deep = {"stem_type": "deep", "stem_width": 4, "avg_down": True}
    groups = {"cardinality": 2, "base_width": 64, "channels": (2, 2, 4, 4)}
    resnext = resnet.ResNet(resnet.Bottleneck, (1, 2, 1, 1), num_classes=3, **deep, **groups)
    write_timm("timm_resnext", "resnext50d_32x4d", resnext, lambda model, _: model)
    sizes = {"embed_dim": 64, "depth": 1, "num_heads": 1, "mlp_ratio": 0.25, "init_values": 1.0}
    vit = timm.models.VisionTransformer(32, 4, num_classes=3, **sizes)
    write_timm("timm_vit", "vit_tiny_patch16_224", vit, resized_vit)

    stages = {"embedding_size": 4, "hidden_sizes": [8, 16], "depths": [2, 1]}
    strides = {"downsample_in_first_stage": True, "downsample_in_bottleneck": True}
    write_transformers(
        "resnet",
        hf.ResNetForImageClassification(hf.ResNetConfig(**stages, **strides, **LABELS)),
        hf.ConvNextImageProcessor(size={"shortest_edge": 32}, crop_pct=0.8, **HALVES),
    )
    patches = {**TRANSFORMER, "image_size": 32, "patch_size": 8, "intermediate_size": 12}
    write_transformers(
        "vit",
        hf.ViTForImageClassification(hf.ViTConfig(**patches, qkv_bias=False, **LABELS)),
        hf.ViTImageProcessor(size={"height": 32, "width": 32}, **HALVES),
        max_shard_size="4KB",
    )
    write_transformers(
        "dinov2",
        hf.Dinov2Model(hf.Dinov2Config(**TRANSFORMER, image_size=40, patch_size=8)),
        hf.BitImageProcessor(size={"shortest_edge": 40}, crop_size=32, **HALVES),
    )
    write_transformers("bert", hf.BertModel(hf.BertConfig(**BERT, hidden_act="gelu_new")))
    write_transformers(
        "bert_classifier", hf.BertForSequenceClassification(hf.BertConfig(**BERT, **LABELS))
    )
    write_transformers(
        "bert_tagger", hf.BertForTokenClassification(hf.BertConfig(**BERT, **LABELS))
    )
    write_image()


if __name__ == "__main__":
    main()
