"""The functions with which SSD's training scripts write their nets.

They add layers to a `NetSpec`, under the names that SSD's published weights have. The scripts get
`L`, `P`, `caffe_pb2` and `os` from `from caffe.model_libs import *` too.
"""

import os
from pathlib import Path

import caffe
from caffe import layers as L  # noqa: N812
from caffe import params as P  # noqa: N812
from caffe.model_libs._blocks import ConvBNLayer, UnpackVariable
from caffe.model_libs._detection import CreateAnnotatedDataLayer, CreateMultiBoxHead
from caffe.model_libs._inception import InceptionTower, InceptionV3Body
from caffe.model_libs._plain import VGGNetBody, ZFNetBody
from caffe.model_libs._resnet import ResBody, ResNet101Body, ResNet152Body
from caffe.proto import caffe_pb2

__all__ = [
    "ConvBNLayer",
    "CreateAnnotatedDataLayer",
    "CreateMultiBoxHead",
    "InceptionTower",
    "InceptionV3Body",
    "L",
    "P",
    "ResBody",
    "ResNet101Body",
    "ResNet152Body",
    "UnpackVariable",
    "VGGNetBody",
    "ZFNetBody",
    "caffe",
    "caffe_pb2",
    "check_if_exist",
    "make_if_not_exist",
    "os",
]


def check_if_exist(path: str | os.PathLike[str]) -> bool:
    return Path(path).exists()


def make_if_not_exist(path: str | os.PathLike[str]) -> None:
    Path(path).mkdir(parents=True, exist_ok=True)
