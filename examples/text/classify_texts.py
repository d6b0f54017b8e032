"""Fine-tunes MiniLM to classify the texts of a CSV file."""

import argparse
import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

import doppio

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_SIZE = 32


def write_tickets(path: Path) -> None:
    """Made-up requests for help, for trying the script without texts of your own."""
    openings = ["Hello,", "Please help:", "Sorry to bother you, but", "Since Monday,", "Again,"]
    endings = ["", " Thanks.", " What can I do?", " This is urgent!"]
    problems = {
        "account": ["I cannot log in.", "my password is refused.", "my profile is locked."],
        "billing": ["I was charged twice.", "the invoice is wrong.", "my refund is missing."],
        "delivery": ["my parcel is late.", "the box came damaged.", "the courier never rang."],
    }
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for label, sentences in problems.items():
            for opening, sentence, ending in itertools.product(openings, sentences, endings):
                writer.writerow([f"{opening} {sentence}{ending}", label])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, nargs="?", help="with titles (default: made-up tickets)")
    parser.add_argument("--text", default="text", help="the title of the texts' column")
    parser.add_argument("--label", default="label", help="that of the classes' column")
    parser.add_argument("--epochs", type=int, default=3)
    args = parser.parse_args()
    if args.csv is None:
        args.csv = Path("tickets.csv")
        if not args.csv.exists():
            write_tickets(args.csv)

    with args.csv.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        if not {args.text, args.label} <= set(reader.fieldnames or ()):
            parser.error(f"{args.csv} has {reader.fieldnames}. Choose with --text and --label.")
        rows = [row for row in reader if row[args.text] and row[args.label]]
    texts = np.array([row[args.text] for row in rows], dtype=object)
    labels = np.array([row[args.label].strip() for row in rows])
    random = np.random.default_rng(0)
    held_out, train = np.split(random.permutation(len(rows)), [len(rows) // 5])

    model = doppio.load(SOURCE).with_head(sorted(set(labels)))
    tokenizer = Tokenizer.from_pretrained(SOURCE)
    tokenizer.enable_truncation(128)
    tokenizer.enable_padding()  # To the longest text of each batch.

    def encode(batch: np.ndarray) -> dict[str, np.ndarray]:
        encodings = tokenizer.encode_batch(list(texts[batch]))
        return {
            "input_ids": np.array([each.ids for each in encodings]),
            "attention_mask": np.array([each.attention_mask for each in encodings]),
        }

    def batches(order: np.ndarray) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
        for batch in np.split(order, range(BATCH_SIZE, len(order), BATCH_SIZE)):
            yield encode(batch), labels[batch]

    model.fit(
        lambda: list(batches(random.permutation(train))),
        validation=batches(held_out),
        epochs=args.epochs,
        seed=0,
    )
    model.save("text.onnx")

    saved = doppio.load("text.onnx")
    for text, scores in zip(texts[held_out[:3]], saved(encode(held_out[:3])), strict=True):
        print(f"{saved.class_names[scores.argmax()]}: {text}")
    print(f"The accuracy on held-out texts is {model.history['val_accuracy'][-1]:.3f}")


if __name__ == "__main__":
    main()
