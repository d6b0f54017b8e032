"""What timm, transformers and sentence-transformers make of a model's folder."""

import json

import numpy as np
import timm
import torch
import transformers
from sentence_transformers import SentenceTransformer


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


def load_timm(folder, **options):
    return timm.create_model(f"local-dir:{folder}", pretrained=True, **options).eval()


def random_tokens(words, batch, length):
    """All but the first text end in padding, and each has two segments."""
    mask = np.ones((batch, length), np.int64)
    mask[1:, length - length // 3 :] = 0
    return {
        "input_ids": np.random.default_rng(length).integers(1, words, (batch, length)) * mask,
        "attention_mask": mask,
        "token_type_ids": (np.arange(length) > length // 3) * mask,
    }


def random_images(batch, size):
    values = np.random.default_rng(size).standard_normal((batch, 3, size, size), np.float32)
    return {"pixel_values": values}


@torch.no_grad()
def outputs_of(folder, inputs):
    """By the names that Doppio gives them."""
    config = config_of(folder)
    tensors = {name: torch.from_numpy(value) for name, value in inputs.items()}
    if "architecture" in config:
        images = tensors["pixel_values"]
        sized = {} if "resn" in config["architecture"] else {"img_size": images.shape[2]}
        results = {"logits": load_timm(folder, **sized)(images)}
    elif (folder / "modules.json").exists():
        features = SentenceTransformer(str(folder), device="cpu").eval()(tensors)
        results = {
            "last_hidden_state": features["token_embeddings"],
            "sentence_embedding": features["sentence_embedding"],
        }
    else:
        model = getattr(transformers, config["architectures"][0]).from_pretrained(folder).float()
        resizes = {"interpolate_pos_encoding": True} if config["model_type"] == "vit" else {}
        results = model.eval()(**tensors, **resizes)
    return {name: value.numpy() for name, value in results.items()}


def pixels_of(folder, image):
    """A PIL image, as the library prepares it."""
    if "architecture" in config_of(folder):
        options = timm.data.resolve_data_config(config_of(folder)["pretrained_cfg"])
        return timm.data.create_transform(**options)(image)[None].numpy()
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    return np.asarray(processor(image, return_tensors="pt")["pixel_values"])
