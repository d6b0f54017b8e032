"""Writes samples/: files as other libraries make them, and what OpenCV makes of the images.

Needs python3-opencv, python3-pil, python3-h5py and libheif-examples. The tests need none of them.
"""

import gzip
import struct
import subprocess
import tempfile
from pathlib import Path

import cv2
import h5py
import numpy as np
from PIL import Image, ImageOps

SAMPLES = Path(__file__).parent / "samples"
IMAGES = SAMPLES / "images"
RANDOM = np.random.default_rng(0)
HEIGHT, WIDTH = 5, 7


def noise(*shape, top=256):
    return RANDOM.integers(top, size=shape).astype(np.uint8 if top <= 256 else np.uint16)


def write_with_libraries():
    rgba = Image.fromarray(noise(HEIGHT, WIDTH, 4))
    rgb = rgba.convert("RGB")
    for suffix, modes in {
        "png": ["1", "L", "LA", "P", "RGB", "RGBA"],
        "jpg": ["L", "RGB", "CMYK"],
        "bmp": ["1", "L", "P", "RGB", "RGBA"],
        "pnm": ["1", "L", "RGB"],
        "tif": ["1", "L", "RGB", "RGBA"],
        "webp": ["RGB"],
    }.items():
        for mode in modes:
            image = rgb.quantize(12) if mode == "P" else rgba.convert(mode)
            image.save(IMAGES / f"{mode.lower()}.{suffix}")
    rgb.quantize(12).save(IMAGES / "p_transparent.png", transparency=3)
    rgb.save(IMAGES / "progressive.jpg", progressive=True, subsampling=0)
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        rgb.save(IMAGES / f"turned_{orientation}.jpg", exif=exif, optimize=True)
    rgb.save(IMAGES / "turned_8.png", exif=exif)
    rgb.save(IMAGES / "turned_8.webp", exif=exif, lossless=True)
    rgb.quantize(12).save(IMAGES / "p.gif")
    frames = [rgb.resize((16, 19)), rgb.resize((16, 19)).rotate(180)]
    frames[0].save(IMAGES / "interlaced.gif", interlace=True)
    frames[0].save(IMAGES / "animated.gif", save_all=True, append_images=frames[1:])
    rgb.save(IMAGES / "turned_3.tif", tiffinfo={0x112: 3})
    rgb.save(IMAGES / "lzw.tif", compression="tiff_lzw")
    rgba.save(IMAGES / "lossless.webp", lossless=True)
    for name in ["16_bits.png", "16_bits.ppm"]:
        cv2.imwrite(str(IMAGES / name), noise(HEIGHT, WIDTH, 3, top=65536))


def write_bmp(name, bits, compression, tables, pixels, height=HEIGHT):
    start = 54 + len(tables)
    file_header = struct.pack("<2sIII", b"BM", start + len(pixels), 0, start)
    info = struct.pack("<IiiHHI20x", 40, WIDTH, height, 1, bits, compression)
    (IMAGES / name).write_bytes(file_header + info + tables + pixels)


def write_by_hand():
    masks = struct.pack("<III", 0xF800, 0x7E0, 0x1F)
    runs = bytes([4, 0x12, 0, 3, 0x34, 0x50, 0, 0]) * HEIGHT + bytes([0, 1])
    byte_runs = bytes([4, 9, 0, 3, 1, 2, 3, 0, 0, 0]) * HEIGHT + bytes([0, 1])
    write_bmp("555_top_down.bmp", 16, 0, b"", noise(HEIGHT, 16).tobytes(), -HEIGHT)
    write_bmp("565.bmp", 16, 3, masks, noise(HEIGHT, 16).tobytes())
    write_bmp("4_bits.bmp", 4, 0, noise(16, 4).tobytes(), noise(HEIGHT, 4).tobytes())
    write_bmp("runs_4.bmp", 4, 2, noise(16, 4).tobytes(), runs)
    write_bmp("runs_8.bmp", 8, 1, noise(256, 4).tobytes(), byte_runs)
    (IMAGES / "text.pbm").write_text("P1\n3 2\n010\n1 1 0\n")
    (IMAGES / "text.pgm").write_text("P2\n# A comment.\n3 1\n15\n0 7 15\n")
    (IMAGES / "text.ppm").write_text("P3 2 1 255\n1 2 3 250 100 0\n")
    (IMAGES / "dim.pgm").write_bytes(b"P5 3 1 15\n\x00\x07\x0f")


def write_tiled_tiff():
    """One uncompressed tile of 16 x 16 in 16-bit gray, which reaches beyond the image."""
    tags = {256: WIDTH, 257: HEIGHT, 258: 16, 259: 1, 262: 1, 322: 16, 323: 16, 324: 8, 325: 512}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    header, tile = (
        struct.pack("<2sHI", b"II", 42, 8 + 512),
        np.arange(256, dtype="u1").repeat(2).tobytes(),
    )
    (IMAGES / "tiled.tif").write_bytes(
        header + tile + struct.pack("<H", len(tags)) + entries + bytes(4)
    )


def write_heif():
    """64 x 96, with the colour (200, 100, 30) at the top left and black elsewhere."""
    pixels = np.zeros((64, 96, 3), np.uint8)
    pixels[:32, :32] = 200, 100, 30
    with tempfile.NamedTemporaryFile(suffix=".png") as png:
        Image.fromarray(pixels).save(png.name)
        for name, flags in {"corner.heic": [], "corner.avif": ["--avif"]}.items():
            subprocess.run(["heif-enc", *flags, "-q90", "-o", SAMPLES / name, png.name], check=True)


def write_opencv_results():
    results = {}
    for path in sorted(IMAGES.iterdir()):
        # Debian 12's OpenCV fails on such tiles, has no GIF, and ignores a WebP's EXIF.
        if path.name == "tiled.tif":
            results["gray/tiled.tif"] = np.arange(256, dtype="u1").reshape(16, 16, 1)[
                :HEIGHT, :WIDTH
            ]
            continue
        if path.suffix == ".gif" or path.name == "turned_8.webp":
            upright = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
            results[f"color/{path.name}"] = np.asarray(upright)[..., ::-1]
            continue
        for mode, flag in {"gray": cv2.IMREAD_GRAYSCALE, "color": cv2.IMREAD_COLOR}.items():
            results[f"{mode}/{path.name}"] = np.atleast_3d(cv2.imread(str(path), flag))
    pngs = ["l.png", "la.png", "p.png", "p_transparent.png", "rgba.png"]
    for name in [*pngs, "l.jpg", "cmyk.jpg", "turned_6.jpg", "l.bmp", "l.tif", "rgb.tif"]:
        image = cv2.imread(str(IMAGES / name), cv2.IMREAD_UNCHANGED)
        results[f"unchanged/{name}"] = np.atleast_3d(image)
    np.savez_compressed(SAMPLES / "decoded.npz", **results)

    results = {"source": noise(14, 22, 4)}
    for height, width, channels in [(7, 11, 3), (5, 9, 1), (31, 25, 3), (1, 1, 3), (14, 40, 4)]:
        resized = cv2.resize(results["source"][..., :channels], (width, height))
        results[f"{height}x{width}"] = np.atleast_3d(resized)
    np.savez_compressed(SAMPLES / "resized.npz", **results)


def write_arrays():
    """Every array is 0 to 5 as 2 x 3, unless its name says otherwise."""
    counts = np.arange(6).reshape(2, 3)
    types = ["<f2", ">f4", ">f8", "i1", "<i2", ">u2", ">i4", "<u4", ">i8", "<u8"]
    arrays = {code: counts.astype(code) for code in types}
    arrays["fortran"] = np.asfortranarray(counts)
    arrays["bool"] = counts % 2 == 1
    arrays["half_extremes"] = np.array([2**-24, -65504, np.inf], "f2")
    np.savez_compressed(SAMPLES / "types.npz", **arrays)
    for version in [1, 2, 3]:
        with (SAMPLES / f"version_{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, counts.astype("f4"), (version, 0))
    idx = struct.pack(">HBBII", 0, 8, 2, 2, 3) + bytes(range(6))
    (SAMPLES / "counts.idx.gz").write_bytes(gzip.compress(idx, mtime=0))
    with h5py.File(SAMPLES / "types.h5", "w") as file:
        file.create_dataset("packed", data=counts.astype(">i2"), compression="gzip")
        file["bool"] = arrays["bool"]
        file["text"] = "of any length"


if __name__ == "__main__":
    IMAGES.mkdir(parents=True, exist_ok=True)
    write_with_libraries()
    write_by_hand()
    write_tiled_tiff()
    write_heif()
    write_opencv_results()
    write_arrays()
