"""Putting the Caffe reader back into `cv2`."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from doppio.dnn import _models
from doppio.dnn._backends import CONSTANTS
from doppio.dnn._custom_layers import registerLayer, unregisterLayer
from doppio.dnn._net import Net
from doppio.dnn._reading import caffe_files, readNet, readNetFromCaffe

MODELS = ("Model", "ClassificationModel", "DetectionModel", "KeypointsModel", "SegmentationModel")


def install() -> None:
    """Has `cv2.dnn` read Caffe models with Doppio. Other formats stay with OpenCV."""
    cv2: Any = importlib.import_module("cv2")
    if getattr(cv2.dnn, "readNetFromCaffe", None) is readNetFromCaffe:
        return
    cv2.dnn.readNetFromCaffe = readNetFromCaffe
    cv2.dnn.readNet = _by_format(readNet, cv2.dnn.readNet)
    cv2.dnn.registerLayer = cv2.dnn_registerLayer = _both(registerLayer, cv2.dnn_registerLayer)
    cv2.dnn.unregisterLayer = _both(unregisterLayer, cv2.dnn_unregisterLayer)
    cv2.dnn_unregisterLayer = cv2.dnn.unregisterLayer
    for name in MODELS:
        model = _class_by_format(getattr(_models, name), getattr(cv2, f"dnn_{name}"))
        setattr(cv2, f"dnn_{name}", model)
        setattr(cv2.dnn, name, model)
    for name, number in CONSTANTS.items():
        vars(cv2.dnn).setdefault(name, number)


def _is_for_caffe(*arguments: Any, **named: Any) -> bool:
    given_net = any(isinstance(each, Net) for each in (*arguments, *named.values()))
    return given_net or caffe_files(*arguments, **named) is not None


def _by_format(ours: Callable[..., Any], theirs: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(theirs)
    def choose(*arguments: Any, **named: Any) -> Any:
        return (ours if _is_for_caffe(*arguments, **named) else theirs)(*arguments, **named)

    return choose


def _class_by_format(ours: type, theirs: type) -> type:
    """A class, so that `isinstance` and annotations still take it."""

    class Chooser(type):
        def __call__(cls, *arguments: Any, **named: Any) -> Any:
            if cls is not chooser:  # A script's own subclass.
                return super().__call__(*arguments, **named)
            if isinstance(named.get("network"), Net):
                return ours(named["network"])
            return _by_format(ours, theirs)(*arguments, **named)

        def __instancecheck__(cls, instance: object) -> bool:
            return (cls is chooser and isinstance(instance, (ours, theirs))) or (
                super().__instancecheck__(instance)
            )

    chooser = Chooser(theirs.__name__, (theirs,), {"__module__": theirs.__module__})
    return chooser


def _both(ours: Callable[..., None], theirs: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(theirs)
    def call(*arguments: Any, **named: Any) -> None:
        theirs(*arguments, **named)
        ours(*arguments, *(named[key] for key in ("type", "class") if key in named))

    return call
