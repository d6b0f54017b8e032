"""Nets written in Python.

    from caffe import layers as L, params as P

    n = caffe.NetSpec()
    n.data = L.Input(shape=dict(dim=[1, 3, 32, 32]))
    n.pool = L.Pooling(n.data, kernel_size=2, pool=P.Pooling.MAX)
    print(n.to_proto())

Options are keywords, either of the layer or of its type's own message. A dict stands for a message,
and a list for a repeated field.
"""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from caffe import draw
from caffe._spelling import suggestion
from caffe.proto import caffe_pb2

# The types whose options are in the message of another.
_BORROWED_OPTIONS = {
    "Deconvolution": "convolution",
    "ConvolutionDepthwise": "convolution",
    "DepthwiseConvolution": "convolution",
    "Deconvolution3D": "convolution3d",
    "Im2col": "convolution",
    "LSTM": "recurrent",
    "RNN": "recurrent",
    "SoftmaxWithLoss": "loss",
    "SigmoidCrossEntropyLoss": "loss",
}


def param_name_dict() -> dict[str, str]:
    """For each layer type with a message of its own, its field's name without "_param"."""
    return {
        field.message_type.name.removesuffix("Parameter"): field.name.removesuffix("_param")
        for field in caffe_pb2.LayerParameter.DESCRIPTOR.fields
        if field.name.endswith("_param") and field.message_type is not None
    }


_OPTIONS_FIELDS = _BORROWED_OPTIONS | param_name_dict()


class Top:
    """Output `n` of the layer `fn`."""

    def __init__(self, fn: "Function", n: int) -> None:
        self.fn = fn
        self.n = n

    def to_proto(self) -> caffe_pb2.NetParameter:
        """The net that computes this blob."""
        return to_proto(self)


class Function:
    """A layer: its type, its bottoms and its options, beside which come `ntop` and `in_place`."""

    def __init__(self, type_name: str, inputs: Iterable[Top], params: Mapping[str, Any]) -> None:
        self.type_name = type_name
        self.inputs = tuple(inputs)
        for index, bottom in enumerate(self.inputs):
            if not isinstance(bottom, Top):
                raise TypeError(f"{type_name} input {index} is not a Top (type is {type(bottom)})")
        self.params = dict(params)
        self.ntop: int = self.params.pop("ntop", 1)
        self.in_place: bool = self.params.pop("in_place", False)
        self.tops = tuple(Top(self, n) for n in range(self.ntop))

    def options(self) -> caffe_pb2.LayerParameter:
        """The layer's definition, without the names of its blobs."""
        layer = caffe_pb2.LayerParameter(type=self.type_name)
        field = _OPTIONS_FIELDS.get(self.type_name)
        own = getattr(layer, f"{field}_param") if field else layer
        for name, value in self.params.items():
            is_own = name in own.DESCRIPTOR.fields_by_name and not name.endswith("param")
            try:
                assign_proto(
                    own if is_own or name not in layer.DESCRIPTOR.fields_by_name else layer,
                    name,
                    value,
                )
            except (AttributeError, TypeError, ValueError) as error:
                error.add_note(f"In the option {name} of a {self.type_name} layer.")
                raise
        return layer


class NetSpec:
    """Names for tops, given as attributes or as items. A layer takes the name of its first top."""

    tops: OrderedDict[str, Any]

    def __init__(self) -> None:
        object.__setattr__(self, "tops", OrderedDict())

    def __setattr__(self, name: str, top: Any) -> None:
        self.tops[name] = top

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["tops"][name]
        except KeyError:
            raise _UnknownTopError(f'the NetSpec has no top "{name}".') from None

    def __delattr__(self, name: str) -> None:
        del self.tops[name]

    __setitem__ = __setattr__
    __getitem__ = __getattr__
    __delitem__ = __delattr__

    def __contains__(self, name: object) -> bool:
        return name in self.tops

    def __iter__(self) -> Iterator[str]:
        return iter(self.tops)

    def keys(self) -> list[str]:
        return list(self.tops)

    def vals(self) -> list[Any]:
        return list(self.tops.values())

    def update(
        self, tops: Mapping[str, Any] | str, params: Mapping[str, Any] | None = None
    ) -> None:
        """Names several tops. Or, as in SSD's Caffe, sets options of the layer that makes one."""
        if isinstance(tops, str):
            top = self[tops]
            (top.fn if isinstance(top, Top) else top).params.update(params or {})
        else:
            self.tops.update(tops)

    def to_proto(self) -> caffe_pb2.NetParameter:
        for name, top in self.tops.items():
            if not isinstance(top, Top | Function):
                raise TypeError(f'"{name}" of the NetSpec is not a Top, but {top!r}.')
        return _write_net(self.tops.values(), {top: name for name, top in self.tops.items()})

    def _repr_svg_(self) -> str:
        return draw.draw_net(self.to_proto(), "TB", "svg").decode()


class _UnknownTopError(AttributeError, KeyError):
    """Scripts catch KeyError, and `hasattr` and `copy` need AttributeError."""


class Layers:
    """`layers.TYPE(*bottoms, **options)` gives the top, a tuple of `ntop`, or a topless layer."""

    def __getattr__(self, type_name: str) -> Callable[..., Any]:
        if type_name.startswith("__"):
            raise AttributeError(type_name)

        def make(*bottoms: Top, **options: Any) -> Any:
            layer = Function(type_name, bottoms, options)
            return layer.tops[0] if layer.ntop == 1 else layer.tops or layer

        return make


class Parameters:
    """The enumerations of options: `params.Pooling.MAX` is `PoolingParameter.MAX`."""

    def __getattr__(self, type_name: str) -> Any:
        return getattr(caffe_pb2, f"{type_name}Parameter")


layers = Layers()
params = Parameters()


def to_proto(*tops: Top | Function) -> caffe_pb2.NetParameter:
    """The net that computes these tops. Names are made from the types: Convolution1, and so on."""
    return _write_net(tops, {})


def assign_proto(proto: Any, name: str, val: Any) -> None:
    """Sets a field from a value, a dict or a message, or adds to it if it is repeated."""
    known = proto.DESCRIPTOR.fields_by_name
    if name not in known:
        raise AttributeError(
            f'{proto.DESCRIPTOR.name} has no field "{name}".{suggestion(name, known)}'
        )
    is_list = isinstance(val, list | tuple | range) or np.ndim(val) > 0
    if is_list and proto.DESCRIPTOR.name == "PoolingParameter" and f"{name}s" in known:
        name = f"{name}s"  # Its kernel_size, stride and pad are single numbers.
    field = getattr(proto, name)
    if not hasattr(field, "extend"):
        if isinstance(val, Mapping) or hasattr(val, "DESCRIPTOR"):
            _fill(field, val)
        else:
            setattr(proto, name, _plain(val))
        return
    for item in val if is_list else [val]:
        if hasattr(field, "add"):
            _fill(field.add(), item)
        else:
            field.append(_plain(item))


def in_order(ends: Iterable[Top | Function]) -> list[Function]:
    """The layers that `ends` need, each after those that it reads."""
    done: dict[Function, None] = {}
    stack = [end.fn if isinstance(end, Top) else end for end in ends][::-1]
    while stack:
        waiting = [bottom.fn for bottom in stack[-1].inputs if bottom.fn not in done]
        if waiting:
            stack.append(waiting[0])
        else:
            done[stack.pop()] = None
    return list(done)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _fill(message: Any, values: Any) -> None:
    if not isinstance(values, Mapping):
        message.MergeFrom(values)
        return
    for name, value in values.items():
        assign_proto(message, name, value)


def _write_net(
    ends: Iterable[Top | Function], names: Mapping[Top | Function, str]
) -> caffe_pb2.NetParameter:
    counts: Counter[str] = Counter()

    def name_of(part: Top | Function, type_name: str) -> str:
        if part in names:
            return names[part]
        counts[type_name] += 1
        return f"{type_name}{counts[type_name]}"

    net = caffe_pb2.NetParameter()
    written: dict[Function, caffe_pb2.LayerParameter] = {}
    for function in in_order(ends):
        bottoms = [written[bottom.fn].top[bottom.n] for bottom in function.inputs]
        parts = function.tops[:1] if function.in_place else function.tops
        own_names = [name_of(part, function.type_name) for part in parts or [function]]
        tops = bottoms if function.in_place else own_names[: function.ntop]
        written[function] = net.layer.add(name=own_names[0], bottom=bottoms, top=tops)
        written[function].MergeFrom(function.options())
    return net
