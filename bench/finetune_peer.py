"""The recipe that `doppio finetune` picks for classification, in PyTorch. Prints JSON."""

import argparse
import json
import math
import time
from pathlib import Path

import timm
import torch
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

NORMALIZE = [
    transforms.ToTensor(),
    transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
]


def loaders(data: Path, size: int, batch_size: int) -> tuple[DataLoader, DataLoader]:
    augment = [transforms.RandomResizedCrop(size, scale=(0.6, 1)), transforms.ColorJitter(0.2, 0.2)]
    crop = [transforms.Resize(size), transforms.CenterCrop(size)]
    training = datasets.ImageFolder(data / "train", transforms.Compose(augment + NORMALIZE))
    validation = datasets.ImageFolder(data / "val", transforms.Compose(crop + NORMALIZE))
    # With few cores, loader processes only take turns with the arithmetic.
    workers = min(torch.get_num_threads() // 4, 4)
    return (
        DataLoader(training, batch_size, shuffle=True, num_workers=workers),
        DataLoader(validation, batch_size, num_workers=workers),
    )


def with_new_head(model: str, classes: int) -> torch.nn.Sequential:
    backbone = timm.create_model(f"local-dir:{model}", pretrained=True, num_classes=0)
    head = torch.nn.Linear(backbone.num_features, classes)
    torch.nn.init.normal_(head.weight, std=0.001)
    torch.nn.init.zeros_(head.bias)
    norm = torch.nn.LayerNorm(backbone.num_features, elementwise_affine=False)
    return torch.nn.Sequential(backbone, norm, head).to(memory_format=torch.channels_last)


def accuracy(net: torch.nn.Module, batches: DataLoader) -> float:
    net.eval()
    with torch.inference_mode():
        right = [net(x.to(memory_format=torch.channels_last)).argmax(1) == y for x, y in batches]
    return float(torch.cat(right).float().mean())


def best_accuracy(args: argparse.Namespace) -> float:
    """Tests and saves after each epoch, as Doppio does."""
    training, validation = loaders(args.data, args.size, args.batch_size)
    net = with_new_head(args.model, len(training.dataset.classes))
    groups = [
        {"params": net[0].parameters(), "lr": args.rate},
        {"params": net[2].parameters(), "lr": args.head_rate},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=args.weight_decay, fused=True)
    steps = args.epochs * len(training)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda t: min((t + 1) / (0.1 * steps), 1) * (1 + math.cos(math.pi * t / steps)) / 2,
    )
    accuracies = []
    for _ in range(args.epochs):
        net.train()
        for images, labels in training:
            scores = net(images.to(memory_format=torch.channels_last))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(scores, labels).backward()
            optimizer.step()
            schedule.step()
        accuracies.append(accuracy(net, validation))
        torch.save([net.state_dict(), optimizer.state_dict()], "snapshot.pt")
    return max(accuracies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    for name in ("size", "batch_size", "epochs", "seed"):
        parser.add_argument(f"--{name}", type=int, required=True)
    for name in ("rate", "head_rate", "weight_decay"):
        parser.add_argument(f"--{name}", type=float, required=True)
    args = parser.parse_args()

    start = time.perf_counter()
    torch.manual_seed(args.seed)
    result = best_accuracy(args)
    print(json.dumps({"accuracy": result, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
