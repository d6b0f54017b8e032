"""OpenCV 4's interface to Caffe models, which OpenCV 5 has dropped.

    import doppio.dnn; doppio.dnn.install()
    net = cv2.dnn.readNetFromCaffe("deploy.prototxt", "weights.caffemodel")

Any other name, such as `blobFromImage`, is that of `cv2.dnn`.
"""

import importlib.util
from typing import Any

from doppio.dnn._backends import CONSTANTS
from doppio.dnn._custom_layers import registerLayer, unregisterLayer
from doppio.dnn._install import install
from doppio.dnn._layer import Layer
from doppio.dnn._models import (
    ClassificationModel,
    DetectionModel,
    KeypointsModel,
    Model,
    SegmentationModel,
)
from doppio.dnn._net import Net
from doppio.dnn._reading import readNet, readNetFromCaffe

__all__ = [
    "ClassificationModel",
    "DetectionModel",
    "KeypointsModel",
    "Layer",
    "Model",
    "Net",
    "SegmentationModel",
    "install",
    "readNet",
    "readNetFromCaffe",
    "registerLayer",
    "unregisterLayer",
]


def __getattr__(name: str) -> Any:
    if name in CONSTANTS:
        return CONSTANTS[name]
    if name.startswith("_") or importlib.util.find_spec("cv2") is None:
        raise AttributeError(
            f'doppio.dnn has no "{name}". Is it OpenCV\'s, which is not installed?'
        )
    return getattr(importlib.import_module("cv2").dnn, name)
