"""Load a model, call it on arrays, train it on your data, and save it.

model = doppio.load("timm/resnet18.a1_in1k").with_head(["cat", "dog"])
model.fit(images, labels, epochs=5)
model.save("pets.onnx")
"""

from caffe import Error, get_num_threads, set_num_threads
from doppio import dnn
from doppio._losses import LossFunction
from doppio._mlp import mlp
from doppio._model import Model, load
from doppio._training import History

__all__ = [
    "Error",
    "History",
    "LossFunction",
    "Model",
    "dnn",
    "get_num_threads",
    "load",
    "mlp",
    "set_num_threads",
]
