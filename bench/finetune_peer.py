"""The recipe of examples/finetune in PyTorch. Prints its results as JSON."""

import argparse
import json
import math
import time
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.utils.data import DataLoader
from torchvision import datasets, models, transforms

NORMALIZE = [
    transforms.ToTensor(),
    transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
]


def pretrained(weights: Path) -> torch.nn.Module:
    net = models.resnet18()
    net.load_state_dict(load_file(weights))
    return net


def for_training(size: int) -> transforms.Compose:
    return transforms.Compose(
        [
            transforms.RandomResizedCrop(size, scale=(0.5, 1)),
            transforms.RandomHorizontalFlip(),
            transforms.ColorJitter(0.2, 0.2, 0.2),
            *NORMALIZE,
            transforms.RandomErasing(0.25),
        ]
    )


def for_testing(size: int) -> transforms.Compose:
    return transforms.Compose([transforms.Resize(size), transforms.CenterCrop(size), *NORMALIZE])


def train(net: torch.nn.Module, batches: DataLoader, epochs: int) -> None:
    steps = epochs * len(batches)
    warmup = round(0.5 * len(batches))
    body = [weight for name, weight in net.named_parameters() if not name.startswith("fc.")]
    groups = [{"params": body}, {"params": net.fc.parameters(), "lr": 0.01}]
    optimizer = torch.optim.AdamW(groups, lr=0.001, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda t: min((t + 1) / warmup, 1) * (1 + math.cos(math.pi * t / steps)) / 2
    )
    net.train()
    for _ in range(epochs):
        for pictures, labels in batches:
            scores = net(pictures.to(memory_format=torch.channels_last))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(scores, labels, label_smoothing=0.1).backward()
            optimizer.step()
            schedule.step()


def accuracy(net: torch.nn.Module, batches: DataLoader) -> float:
    net.eval()
    with torch.inference_mode():
        right = [net(x.to(memory_format=torch.channels_last)).argmax(1) == y for x, y in batches]
    return float(torch.cat(right).float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    for name in ("size", "epochs", "seed"):
        parser.add_argument(name, type=int)
    args = parser.parse_args()

    start = time.perf_counter()
    torch.manual_seed(args.seed)
    training = datasets.ImageFolder("train", for_training(args.size))
    testing = datasets.ImageFolder("test", for_testing(args.size))
    net = pretrained(args.weights)
    net.fc = torch.nn.Linear(net.fc.in_features, len(training.classes))
    torch.nn.init.normal_(net.fc.weight, std=0.01)
    torch.nn.init.zeros_(net.fc.bias)
    net = net.to(memory_format=torch.channels_last)
    # With few cores, loader processes only take turns with the arithmetic.
    workers = min(torch.get_num_threads() // 4, 4)
    train(net, DataLoader(training, 20, shuffle=True, num_workers=workers), args.epochs)
    torch.save(net.state_dict(), "resnet18.pt")
    result = accuracy(net, DataLoader(testing, 50, num_workers=workers))
    print(json.dumps({"accuracy": result, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
