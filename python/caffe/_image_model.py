import os
from collections.abc import Iterable, Sequence

import numpy as np

from caffe._arrays import Array, ArraySource, PathLike
from caffe._net import Net
from caffe._settings import TEST
from caffe.io import Transformer


class ImageModelNet(Net):
    """A trained net whose first input takes images, with the `transformer` that prepares them."""

    def __init__(
        self,
        model_file: PathLike,
        pretrained_file: PathLike | None,
        mean: ArraySource | None,
        input_scale: float | None,
        raw_scale: float | None,
        channel_swap: Sequence[int] | None,
    ) -> None:
        if pretrained_file is None and not os.fsdecode(model_file).lower().endswith(".onnx"):
            raise TypeError("only an .onnx file has its weights inside. Pass pretrained_file.")
        super().__init__(model_file, TEST, weights=pretrained_file)
        if not self.inputs:
            raise ValueError(f"{model_file!s} has no Input layer. Use the model's deploy prototxt.")
        name = self.inputs[0]
        self.crop_dims = np.array(self.blobs[name].shape[2:])
        self.transformer = Transformer({name: self.blobs[name].shape})
        self.transformer.set_transpose(name, (2, 0, 1))
        if mean is not None:
            self.transformer.set_mean(name, mean)
        if input_scale is not None:
            self.transformer.set_input_scale(name, input_scale)
        if raw_scale is not None:
            self.transformer.set_raw_scale(name, raw_scale)
        if channel_swap is not None:
            self.transformer.set_channel_swap(name, channel_swap)

    def _first_output(self, images: Iterable[Array]) -> Array:
        name = self.inputs[0]
        items = np.array([self.transformer.preprocess(name, image) for image in images])
        return self.forward_all(None, **{name: items})[self.outputs[0]]
