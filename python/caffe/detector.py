"""Classifying windows of images, as R-CNN does."""

import importlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from caffe import io
from caffe._arrays import Array, ArraySource, PathLike, as_array
from caffe._image_model import ImageModelNet


class Detector(ImageModelNet):
    """A net that classifies windows, each (top, left, bottom, right).

    `context_pad` is the border, in pixels of the net's input, that shows what is around a window.
    An .onnx file needs no `pretrained_file`. The other options are those of `caffe.io.Transformer`.
    """

    def __init__(
        self,
        model_file: PathLike,
        pretrained_file: PathLike | None = None,
        mean: ArraySource | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
        context_pad: int | None = None,
    ) -> None:
        super().__init__(model_file, pretrained_file, mean, input_scale, raw_scale, channel_swap)
        self.configure_crop(context_pad)

    def detect_windows(
        self, images_windows: Iterable[tuple[PathLike, Iterable[ArraySource]]]
    ) -> list[dict[str, Any]]:
        """For each window of each file: its "filename", "window" and "prediction"."""
        detections: list[dict[str, Any]] = []
        crops = []
        for filename, windows in images_windows:
            image = io.load_image(filename)
            for window in windows:
                detections.append({"window": window, "filename": filename})
                crops.append(self.crop(image, window))
        for detection, prediction in zip(
            detections, self._first_output(crops) if crops else (), strict=True
        ):
            detection["prediction"] = prediction
        return detections

    def detect_selective_search(self, image_fnames: Iterable[str]) -> list[dict[str, Any]]:
        """Detects in the windows that the package selective_search_ijcv_with_python proposes."""
        search = importlib.import_module("selective_search_ijcv_with_python")
        files = [str(Path(name).absolute()) for name in image_fnames]
        windows = search.get_windows(files, cmd="selective_search_rcnn")
        return self.detect_windows(zip(files, windows, strict=True))

    def crop(self, im: Array, window: ArraySource) -> Array:
        """The window of an image. With context: the input's size, and the mean past the edges."""
        top, left, bottom, right = (int(edge) for edge in as_array(window))
        if not self.context_pad:
            return im[top:bottom, left:right]
        rows, to_rows = _with_context(top, bottom, im.shape[0], self.crop_dims[0], self.context_pad)
        columns, to_columns = _with_context(
            left, right, im.shape[1], self.crop_dims[1], self.context_pad
        )
        crop = self.crop_mean.copy()
        crop[to_rows, to_columns] = io.resize_image(
            im[rows, columns], crop[to_rows, to_columns].shape
        )
        return crop

    def configure_crop(self, context_pad: int | None) -> None:
        name = self.inputs[0]
        channels, height, width = self.blobs[name].shape[1:]
        if 2 * (context_pad or 0) >= min(height, width):
            raise ValueError(f"a context_pad of {context_pad} leaves nothing of {(height, width)}.")
        self.context_pad = context_pad
        self.crop_dims = np.array([height, width, channels])
        # The image that the transformer turns into zeros.
        neutral = self.transformer.deprocess(name, np.zeros((channels, height, width)))
        self.crop_mean = neutral.reshape(height, width, channels)


def _with_context(first: int, last: int, length: int, size: int, pad: int) -> tuple[slice, slice]:
    """On one axis: a window with context in an image of `length`, and its place in `size`."""
    half = (last - first + 1) / 2
    reach = half * size / (size - 2 * pad)
    start, stop = round(first + half - reach), round(first + half + reach)
    scale = size / (stop - start + 1)
    offset = round(max(-start, 0) * scale)
    start, stop = max(start, 0), min(stop, length)
    return slice(start, stop), slice(offset, offset + round((stop - start + 1) * scale))
