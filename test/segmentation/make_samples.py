"""Writes samples/: one mask of 2 x 3, in the formats that Doppio cannot write. Needs Pillow."""

from pathlib import Path

import numpy as np
from PIL import Image

folder = Path(__file__).parent / "samples"
classes = np.array([[0, 1, 2], [2, 0, 1]], np.uint8)
deep = classes.astype(np.uint16) * 300

Image.fromarray(classes > 0).save(folder / "1_bit.png")
Image.fromarray(deep).save(folder / "16_bits.png")
Image.fromarray(deep).save(folder / "16_bits.tif")
Image.fromarray(deep.astype(np.int32)).save(folder / "32_bits.tif")
Image.fromarray(classes.astype(np.float32)).save(folder / "float.tif")

indexed = Image.fromarray(classes)
indexed.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
indexed.save(folder / "2_bit_palette.png", bits=2, transparency=0)

exif = Image.Exif()
exif[0x0112] = 8  # Orientation.
Image.fromarray(np.rot90(deep, -1).copy()).save(folder / "turned.png", exif=exif)
