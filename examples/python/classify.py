"""Classifies an image file with the net of net_spec.py, and looks inside that net."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import caffe
import fashion


def save_tiles(tiles: NDArray[np.float32], path: str, columns: int, zoom: int) -> None:
    """Saves (N, height, width) as a grid, from black for the least value to white."""
    levels = (tiles - tiles.min()) / np.ptp(tiles)
    framed = np.pad(levels, ((0, 0), (1, 1), (1, 1)), constant_values=1)
    grid = np.block([list(row) for row in np.split(framed, len(tiles) // columns)])
    Image.fromarray((255 * grid.repeat(zoom, 0).repeat(zoom, 1)).astype(np.uint8)).save(path)


def main() -> None:
    images, labels = fashion.load("t10k")
    Image.fromarray((255 * images[2, 0]).astype(np.uint8)).save("picture.png")

    net = caffe.Net("deploy.prototxt", caffe.TEST, weights="net.caffemodel")
    net.blobs["data"].reshape(1, 1, 28, 28)
    transformer = caffe.io.Transformer({"data": net.blobs["data"].shape})
    transformer.set_transpose("data", (2, 0, 1))
    image = caffe.io.load_image("picture.png", color=False)
    net.blobs["data"].data[...] = transformer.preprocess("data", image)
    chances = net.forward()["prob"][0]

    print(f"picture.png shows {fashion.CLASSES[int(labels[2])]}. The net says:")
    for index in chances.argsort()[::-1][:3]:
        print(f"  {chances[index]:6.1%} {fashion.CLASSES[index]}")
    save_tiles(net.params["conv1"][0].data[:, 0], "filters.png", columns=8, zoom=12)
    save_tiles(net.blobs["conv1"].data[0], "activations.png", columns=8, zoom=3)


if __name__ == "__main__":
    main()
