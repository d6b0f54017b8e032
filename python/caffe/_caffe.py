"""The classes that scripts take from pycaffe's extension module, under its name."""

from caffe._blob import Blob, BlobVec
from caffe._layer import Layer
from caffe._net import Net
from caffe._solver import SGDSolver, Solver

__all__ = ["Blob", "BlobVec", "Layer", "Net", "SGDSolver", "Solver"]
