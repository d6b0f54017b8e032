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


def tokenize(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The ids and their mask. This model's tokenizer cuts or pads each text to 128 tokens."""
    tokenizer = Tokenizer.from_pretrained(SOURCE)
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0 on.
        tokenizer = tokenizer.compile()
    encodings = tokenizer.encode_batch(texts)
    ids = np.array([each.ids for each in encodings])
    return ids, np.array([each.attention_mask for each in encodings])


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
    texts = [row[args.text] for row in rows]
    labels = np.array([row[args.label].strip() for row in rows])
    random = np.random.default_rng(0)
    held_out, train = np.split(random.permutation(len(rows)), [len(rows) // 5])

    model = doppio.load(SOURCE).with_head(sorted(set(labels)))
    ids, mask = tokenize(texts)

    def encode(batch: np.ndarray) -> dict[str, np.ndarray]:
        longest = mask[batch].sum(1).max()  # More padding would only cost time.
        return {"input_ids": ids[batch, :longest], "attention_mask": mask[batch, :longest]}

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
    for row, scores in zip(held_out[:3], saved(encode(held_out[:3])), strict=True):
        print(f"{saved.class_names[scores.argmax()]}: {texts[row]}")
    print(f"The accuracy on held-out texts is {model.history['val_accuracy'][-1]:.3f}")


if __name__ == "__main__":
    main()
