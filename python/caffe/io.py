"""Images, the preparation of inputs, and arrays to and from Caffe's messages.

An image is (height, width, channels), in RGB from 0 to 1.
"""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import IO

import numpy as np

from caffe import _resampling
from caffe._arrays import Array, ArraySource, PathLike, as_array
from caffe.proto import caffe_pb2

# ITU-R BT.709, as scikit-image rounds it.
_LUMINANCE = np.array([0.2125, 0.7154, 0.0721], np.float32)


def blobproto_to_array(blob: caffe_pb2.BlobProto, return_diff: bool = False) -> Array:
    """The data of a blob, or its diff, in float64."""
    legacy = ("num", "channels", "height", "width")
    if any(blob.HasField(name) for name in legacy):
        shape = [getattr(blob, name) for name in legacy]
    else:
        shape = list(blob.shape.dim)
    values = (blob.diff or blob.double_diff) if return_diff else (blob.data or blob.double_data)
    if len(values) != math.prod(shape):
        raise ValueError(f"the blob has {len(values)} values, but the shape {tuple(shape)}.")
    return np.fromiter(values, np.float64, len(values)).reshape(shape)


def array_to_blobproto(arr: ArraySource, diff: ArraySource | None = None) -> caffe_pb2.BlobProto:
    data = as_array(arr)
    blob = caffe_pb2.BlobProto(data=_floats(data))
    blob.shape.dim.extend(data.shape)
    if diff is not None:
        blob.diff.extend(_floats(as_array(diff)))
    return blob


def arraylist_to_blobprotovector_str(arraylist: Iterable[ArraySource]) -> bytes:
    blobs = [array_to_blobproto(array) for array in arraylist]
    return bytes(caffe_pb2.BlobProtoVector(blobs=blobs).SerializeToString())


def blobprotovector_str_to_arraylist(str: bytes) -> list[Array]:
    return [blobproto_to_array(blob) for blob in caffe_pb2.BlobProtoVector.FromString(str).blobs]


def array_to_datum(arr: ArraySource, label: int | None = None) -> caffe_pb2.Datum:
    """A record from (channels, height, width): of bytes if the array is uint8, else of floats."""
    array = as_array(arr)
    if array.ndim != 3:
        raise ValueError(f"a Datum holds (channels, height, width), not {array.shape}.")
    datum = caffe_pb2.Datum()
    datum.channels, datum.height, datum.width = array.shape
    if array.dtype == np.uint8:
        datum.data = array.tobytes()
    else:
        datum.float_data.extend(_floats(array))
    if label is not None:
        datum.label = int(label)
    return datum


def datum_to_array(datum: caffe_pb2.Datum) -> Array:
    """(channels, height, width), in uint8 or float64."""
    if datum.encoded:
        raise ValueError("the Datum holds an image file. Use load_image(io.BytesIO(datum.data)).")
    shape = (datum.channels, datum.height, datum.width)
    if datum.data:
        return np.frombuffer(datum.data, np.uint8).reshape(shape).copy()
    return np.fromiter(datum.float_data, np.float64).reshape(shape)


def load_image(filename: PathLike | IO[bytes], color: bool = True) -> Array:
    """An image in float32, upright by its EXIF: three channels without alpha, or else one."""
    from PIL import Image, ImageOps

    source = os.fsdecode(filename) if isinstance(filename, str | bytes | os.PathLike) else filename
    with Image.open(source) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):
            levels = 1 if image.mode == "F" else 65535
            pixels = np.asarray(image, np.float32)[..., np.newaxis] / np.float32(levels)
        else:
            mode = "L" if image.mode in ("1", "L", "LA") else "RGBA"
            pixels = np.atleast_3d(np.asarray(image.convert(mode), np.float32) / np.float32(255))
    if pixels.shape[2] == 1:
        return np.repeat(pixels, 3, axis=2) if color else pixels
    rgb, alpha = pixels[..., :3], pixels[..., 3:]
    if color:
        return rgb.copy()
    on_white = rgb * alpha + (1 - alpha)
    return np.asarray(on_white @ _LUMINANCE)[..., np.newaxis]


def resize_image(im: ArraySource, new_dims: Sequence[int] | Array, interp_order: int = 1) -> Array:
    """Resizes an image to (height, width), in float32, with splines of `interp_order`."""
    image = as_array(im)
    height, width = (int(size) for size in new_dims[:2])
    if image.ndim != 3 or min(*image.shape, height, width) < 1:
        raise ValueError(
            f"cannot resize {image.shape} to {(height, width)}. An image is (height, width, "
            "channels), and no size is 0."
        )
    method = _resampling.resize if image.shape[2] in (1, 3) else _resampling.zoom
    return method(image, (height, width), interp_order).astype(np.float32)


def oversample(images: Iterable[ArraySource], crop_dims: Sequence[int] | Array) -> Array:
    """Ten crops of each image: the four corners and the centre, and then those mirrored."""
    height, width = (int(size) for size in crop_dims)
    crops = []
    for image in map(as_array, images):
        bottom, right = image.shape[0] - height, image.shape[1] - width
        if min(bottom, right) < 0:
            raise ValueError(f"cannot cut {(height, width)} from an image of {image.shape}.")
        corners = [(0, 0), (0, right), (bottom, 0), (bottom, right), (bottom // 2, right // 2)]
        five = [image[y : y + height, x : x + width] for y, x in corners]
        crops += five + [crop[:, ::-1] for crop in five]
    return np.array(crops, np.float32)


class Transformer:
    """Prepares images for the inputs of a net, whose shapes `inputs` gives by name."""

    def __init__(self, inputs: Mapping[str, Sequence[int]]) -> None:
        self.inputs = inputs
        self.transpose: dict[str, Sequence[int]] = {}
        self.channel_swap: dict[str, Sequence[int]] = {}
        self.raw_scale: dict[str, float] = {}
        self.mean: dict[str, Array] = {}
        self.input_scale: dict[str, float] = {}

    def preprocess(self, in_: str, data: ArraySource) -> Array:
        """Resizes, transposes, swaps channels, scales, subtracts the mean, and scales again."""
        size = self._shape(in_)[2:]
        if data is None or isinstance(data, str | os.PathLike):
            raise TypeError(f"this needs an image, not {data!r}. load_image reads a file.")
        values = as_array(data).astype(np.float32)
        if values.shape[:2] != size:
            values = resize_image(values, size)
        if in_ in self.transpose:
            values = values.transpose(self.transpose[in_])
        if in_ in self.channel_swap:
            values = values[list(self.channel_swap[in_])]
        values *= self.raw_scale.get(in_, 1)
        try:
            values -= self.mean.get(in_, 0)
        except ValueError:
            raise ValueError(
                f"the image has become {values.shape}, but the mean is {self.mean[in_].shape}. "
                "Check the number of channels, and that set_transpose puts them first."
            ) from None
        values *= self.input_scale.get(in_, 1)
        return values

    def deprocess(self, in_: str, data: ArraySource) -> Array:
        """Undoes `preprocess`, but for the resizing. Axes of size 1 are dropped."""
        item_shape = self._shape(in_)[1:]
        values = as_array(data).astype(np.float32)
        values = values.reshape(values.shape[-len(item_shape) :])
        values /= self.input_scale.get(in_, 1)
        values += self.mean.get(in_, 0)
        values /= self.raw_scale.get(in_, 1)
        if in_ in self.channel_swap:
            values = values[np.argsort(self.channel_swap[in_])]
        if in_ in self.transpose:
            values = values.transpose(np.argsort(self.transpose[in_]))
        return values.squeeze()

    def set_transpose(self, in_: str, order: Sequence[int]) -> None:
        """The order of an image's axes in the net: (2, 0, 1) puts the channels first."""
        axes = len(self._shape(in_)) - 1
        if len(order) != axes:
            raise ValueError(f'an item of "{in_}" has {axes} axes, but the order is {order}.')
        self.transpose[in_] = order

    def set_channel_swap(self, in_: str, order: Sequence[int]) -> None:
        """The order of the channels in the net: (2, 1, 0) turns RGB into BGR."""
        channels = self._shape(in_)[1]
        if len(order) != channels:
            raise ValueError(f'"{in_}" has {channels} channels, but the order is {order}.')
        self.channel_swap[in_] = order

    def set_raw_scale(self, in_: str, scale: float) -> None:
        """The factor before the mean is subtracted: 255 for most models."""
        self._shape(in_)
        self.raw_scale[in_] = scale

    def set_mean(self, in_: str, mean: ArraySource) -> None:
        """One value for each channel, or (channels, height, width), which is resized to fit."""
        channels, *size = self._shape(in_)[1:]
        given = as_array(mean)
        values = given.reshape(-1, 1, 1) if given.ndim == 1 else np.array(given, ndmin=3)
        if values.ndim != 3 or len(values) != channels:
            raise ValueError(f'a mean of {given.shape} does not fit "{in_}", {self._shape(in_)}.')
        if given.ndim > 1 and list(values.shape[1:]) != size:
            values = resize_image(values.transpose(1, 2, 0), size).transpose(2, 0, 1)
        self.mean[in_] = values

    def set_input_scale(self, in_: str, scale: float) -> None:
        """The factor after the mean is subtracted."""
        self._shape(in_)
        self.input_scale[in_] = scale

    def _shape(self, in_: str) -> tuple[int, ...]:
        if in_ not in self.inputs:
            raise ValueError(f'"{in_}" is not among the inputs, {list(self.inputs)}.')
        return tuple(self.inputs[in_])


def _floats(array: Array) -> list[float]:
    return list(array.astype(np.float64).ravel().tolist())
