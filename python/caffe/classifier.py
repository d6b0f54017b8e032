"""Classifying whole images."""

from collections.abc import Iterable, Sequence

import numpy as np

from caffe import io
from caffe._arrays import Array, ArraySource, PathLike
from caffe._image_model import ImageModelNet


class Classifier(ImageModelNet):
    """A net that scales images to `image_dims`, by default its input's size, and crops them.

    An .onnx file needs no `pretrained_file`. The other options are those of `caffe.io.Transformer`.
    """

    def __init__(
        self,
        model_file: PathLike,
        pretrained_file: PathLike | None = None,
        image_dims: Sequence[int] | None = None,
        mean: ArraySource | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
    ) -> None:
        super().__init__(model_file, pretrained_file, mean, input_scale, raw_scale, channel_swap)
        self.image_dims = self.crop_dims if image_dims is None else image_dims

    def predict(self, inputs: Iterable[ArraySource], oversample: bool = True) -> Array:
        """(images, classes): the mean over ten crops of each image, or else its centre's."""
        crops = io.oversample(
            [io.resize_image(each, self.image_dims) for each in inputs], self.crop_dims
        )
        if not oversample:
            return self._first_output(crops[4::10])
        scores = self._first_output(crops)
        return np.asarray(scores.reshape(len(crops) // 10, 10, -1).mean(axis=1))
