"""The gradient check for Python layers."""

from collections.abc import Sequence

from caffe import _native
from caffe._arrays import ArraySource, as_array
from caffe._blob import BlobVec
from caffe._layer import Driver, Layer
from caffe._settings import TRAIN
from caffe.proto import caffe_pb2


def check_gradients(
    layer_class: type[Layer],
    *bottoms: ArraySource,
    tops: int = 1,
    param_str: str = "",
    phase: int = TRAIN,
    propagate_down: Sequence[bool] | None = None,
    tolerance: float = 1e-5,
) -> None:
    """Holds a layer's `backward` to finite differences of its `forward`, at these bottoms.

    The layer gets blobs of float64. `propagate_down` says which bottoms have a gradient: all, by
    default. `tolerance` is relative to each element's own gradient.

    Raises:
        AssertionError: with one wrong element of each bottom or weight that has any.
    """
    checked = [True] * len(bottoms) if propagate_down is None else list(propagate_down)
    if len(checked) != len(bottoms):
        raise ValueError(f"propagate_down has {len(checked)} entries for {len(bottoms)} bottoms.")
    inputs = BlobVec(is_double=True)
    for values in map(as_array, bottoms):
        inputs.add_blob(values.shape)
        inputs[-1].data = values
    definition = caffe_pb2.LayerParameter(phase=phase, python_param={"param_str": param_str})
    name = layer_class.__name__
    driver = Driver(layer_class(definition), f"the gradient check of {name}")
    handles = [blob._handle for blob in inputs]
    compared, at_kinks, failures = _native.check_layer(driver, handles, tops, checked, tolerance)
    if failures:
        advice = (
            "backward must scale by the tops' diffs, set the bottoms' and add to the weights'. "
            "The blobs are float64 here, and rounding to float32 fails the check."
        )
        raise AssertionError("\n".join([f"{name} has a wrong gradient.", *failures, advice]))
    if compared == 0:
        raise AssertionError(
            f"no gradient of {name} was compared; {at_kinks} elements lie at kinks."
        )
