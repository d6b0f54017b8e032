"""OpenCV's `Model` classes, which prepare an image for a net and decode its output."""

import importlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from caffe import Error
from caffe._arrays import Array, PathLike
from doppio.dnn._errors import raises_cv2_error
from doppio.dnn._net import Net
from doppio.dnn._reading import readNet


class Model:
    """A net, or the two files of `readNet`, and how its images are prepared. It needs OpenCV."""

    def __init__(self, model: Net | PathLike, config: PathLike = "") -> None:
        self._net = model if isinstance(model, Net) else readNet(model, config)
        self._outputs: Sequence[str] = self._net.getUnconnectedOutLayersNames()
        declared = next(iter(self._net._definition.input_shapes), ())
        self._size = (declared[3], declared[2]) if len(declared) == 4 else (0, 0)
        self._scale: Any = 1.0
        self._mean: Any = 0
        self._swaps = False
        self._crops = False

    def setInputParams(
        self,
        scale: float = 1.0,
        size: Sequence[int] = (0, 0),
        mean: Any = 0,
        swapRB: bool = False,
        crop: bool = False,
    ) -> None:
        self.setInputScale(scale).setInputSize(size).setInputMean(mean)
        self.setInputSwapRB(swapRB).setInputCrop(crop)

    def setInputSize(self, size: Any = None, height: int = 0, *, width: int = 0) -> Self:
        """The width and the height, as two numbers or as a pair."""
        self._size = tuple(size) if np.ndim(size) > 0 else (size or width, height)
        return self

    def setInputScale(self, scale: Any) -> Self:
        self._scale = scale
        return self

    def setInputMean(self, mean: Any) -> Self:
        self._mean = mean
        return self

    def setInputSwapRB(self, swapRB: bool) -> Self:
        self._swaps = swapRB
        return self

    def setInputCrop(self, crop: bool) -> Self:
        self._crops = crop
        return self

    def setOutputNames(self, outNames: Sequence[str]) -> Self:
        self._outputs = outNames
        return self

    def setPreferableBackend(self, backendId: int) -> Self:
        return self

    def setPreferableTarget(self, targetId: int) -> Self:
        self._net.setPreferableTarget(targetId)
        return self

    def enableWinograd(self, useWinograd: bool) -> Self:
        return self

    @raises_cv2_error
    def predict(self, frame: Array) -> tuple[Array, ...]:
        """The net's outputs for one image."""
        if not all(self._size):
            raise Error("the model has no input size. Call setInputSize.")
        prepare = importlib.import_module("cv2").dnn.blobFromImage
        blob = prepare(frame, 1.0, self._size, self._mean, self._swaps, self._crops)
        blob *= np.ravel(self._scale)[: blob.shape[1], None, None].astype(np.float32)
        self._net.setInput(blob)
        if "im_info" in self._net._input_names:  # Faster R-CNN's, with the scale of OpenCV's.
            self._net.setInput(np.array([[self._size[1], self._size[0], 1.6]]), "im_info")
        return self._net.forward(self._outputs)

    @raises_cv2_error
    def _only_output(self, frame: Array) -> Array:
        if len(self._outputs) != 1:
            raise Error(f"the net gives {list(self._outputs)}. Choose one with setOutputNames.")
        return self.predict(frame)[0]


class ClassificationModel(Model):
    _applies_softmax = False

    def setEnableSoftmaxPostProcessing(self, enable: bool) -> Self:
        self._applies_softmax = enable
        return self

    def getEnableSoftmaxPostProcessing(self) -> bool:
        return self._applies_softmax

    def classify(self, frame: Array) -> tuple[int, float]:
        """The best class, and its score."""
        scores = self._only_output(frame).ravel()
        if self._applies_softmax:
            scores = np.exp(scores - scores.max())
            scores /= scores.sum()
        return int(scores.argmax()), float(scores.max())


class SegmentationModel(Model):
    def segment(self, frame: Array) -> Array:
        """The best class of each pixel of the net's output."""
        mask: Array = self.predict(frame)[0][0].argmax(axis=0).astype(np.uint8)
        return mask


class KeypointsModel(Model):
    def estimate(self, frame: Array, thresh: float = 0.5) -> Array:
        """The x and y of each heat map's peak, but for the last map. -1 if it is too low."""
        output = self.predict(frame)[0]
        if output.ndim != 4:
            return output[0, :, :2]
        maps = output[0, :-1]
        flat = maps.reshape(len(maps), -1)
        rows, columns = np.unravel_index(flat.argmax(axis=1), maps.shape[1:])
        zoom = np.divide(frame.shape[1::-1], maps.shape[:0:-1], dtype=np.float32)
        points = np.stack([columns, rows], axis=1).astype(np.float32) * zoom
        return np.where(flat.max(axis=1, keepdims=True) > thresh, points, np.float32(-1))


class DetectionModel(Model):
    @raises_cv2_error
    def detect(
        self, frame: Array, confThreshold: float = 0.5, nmsThreshold: float = 0.0
    ) -> tuple[Array, Array, Array] | tuple[tuple[()], ...]:
        """The classes, scores and boxes (x, y, width, height) that a DetectionOutput finds."""
        last = self._net.getLayer(len(self._net.getLayerNames()))
        if last.type != "DetectionOutput":
            raise Error(f'detect needs a DetectionOutput, but the net ends in "{last.type}".')
        rows = np.concatenate([output.reshape(-1, 7) for output in self.predict(frame)])
        rows = rows[rows[:, 2] >= confThreshold]
        if len(rows) == 0:
            return (), (), ()
        has_pixels = "im_info" in self._net._input_names
        size = np.array(self._size if has_pixels else frame.shape[1::-1], np.int32)
        return rows[:, 1].astype(np.int32), rows[:, 2], _boxes_of(rows[:, 3:], size)


def _boxes_of(corners: Array, size: Array) -> Array:
    """Corners that span under three pixels are taken for fractions of the image."""
    whole = corners.astype(np.int32)
    is_fraction = (whole[:, 2:] - whole[:, :2] + 1 <= 2).any(axis=1, keepdims=True)
    scaled = (corners * np.tile(size, 2).astype(np.float32)).astype(np.int32)
    whole = np.where(is_fraction, scaled, whole)
    start = np.clip(whole[:, :2], 0, size - 1)
    extent = np.clip(whole[:, 2:] - whole[:, :2] + 1, 1, size - start)
    return np.hstack([start, extent])
