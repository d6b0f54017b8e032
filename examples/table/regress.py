"""Learns to predict one column of a CSV file from its other columns of numbers."""

import argparse
import csv
from pathlib import Path

import numpy as np

import doppio


def write_houses(path: Path) -> None:
    """Made-up prices, for trying the script without a table of your own."""
    random = np.random.default_rng(0)
    area, rooms, age, distance = random.uniform([30, 1, 0, 0], [250, 7, 100, 30], (2000, 4)).T
    price = 4000 * area * np.exp(-distance / 25) + 9000 * rooms + 15 * (age - 50) ** 2
    table = np.column_stack([area, rooms, age, distance, random.normal(price, 10_000)])
    np.savetxt(path, table, "%.1f", ",", header="area,rooms,age,distance,price", comments="")


def number_in(cell: str | None) -> float:
    text = (cell or "").strip()
    return np.nan if text.lower() in {"", "na", "n/a", "#n/a", "null", "none", "?"} else float(text)


def read_table(path: Path) -> dict[str, np.ndarray]:
    """The columns that hold only numbers, by title. An empty cell, or one such as "NA", is NaN."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        separator = max(",;\t", key=file.readline().count)
        file.seek(0)
        rows = list(csv.DictReader(file, delimiter=separator))
    columns = {}
    for title in rows[0]:
        try:
            column = np.array([number_in(row[title]) for row in rows])
        except ValueError:
            print(f'Leaving out "{title}", which is not all numbers.')
            continue
        if np.isnan(column).all():
            print(f'Leaving out "{title}", which is empty.')
        else:
            columns[title] = column
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, nargs="?", help="with titles (default: made-up houses)")
    parser.add_argument("--target", help="the column to predict (default: the last of numbers)")
    parser.add_argument("--epochs", type=int, default=40)
    args = parser.parse_args()
    if args.csv is None:
        args.csv = Path("houses.csv")
        if not args.csv.exists():
            write_houses(args.csv)
    elif not args.csv.is_file():
        parser.error(f"there is no file {args.csv}.")

    columns = read_table(args.csv)
    target = args.target or list(columns)[-1]
    if target not in columns:
        parser.error(f'{args.csv} has no column "{target}" of numbers. It has {list(columns)}.')
    y = columns.pop(target)
    x = np.column_stack(list(columns.values()))
    x = np.where(np.isnan(x), np.nanmedian(x, axis=0), x)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(y)))
    held_out, train = np.split(rows, [len(rows) // 5])

    model = doppio.mlp(x[train], y[train])
    validation = x[held_out], y[held_out]
    model.fit(x[train], y[train], loss="mse", validation=validation, epochs=args.epochs, seed=0)
    model.save("table.onnx")

    error = doppio.load("table.onnx").evaluate(*validation, loss="mae")["loss"]
    baseline = np.abs(y[held_out] - np.median(y[train])).mean()
    print(f"table.onnx predicts {target} from {', '.join(columns)}.")
    print(f"Its mean error on held-out rows is {error:.5g}. That of the median is {baseline:.5g}.")


if __name__ == "__main__":
    main()
