"""A Caffe definition as OpenCV sees it: numbered layers, whose results are known by their names."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from caffe import Error
from caffe._spelling import suggestion
from caffe.proto import caffe_pb2
from doppio.dnn._options import Options

# The types that OpenCV has other names or another meaning for. Its Silence hands on its bottom.
STAND_INS = {
    "Identity": "Split",
    "NormalizeBBox": "Normalize",
    "Silence": "Split",
    "SoftMax": "Softmax",
}


class Output(NamedTuple):
    """One top of one layer. The net's inputs are the tops of layer 0."""

    layer: int
    top: int


@dataclass
class Node:
    """A layer. No top of its `definition` has the name of another, so nothing runs in place."""

    name: str
    type: str
    stored_name: str  # In the prototxt and in the file of weights.
    definition: caffe_pb2.LayerParameter
    own_options: Options = field(default_factory=dict)  # Those that the schema lacks.


class Definition:
    """The layers by their ids, from 1. Layer 0 stands for all the inputs."""

    def __init__(self, net: caffe_pb2.NetParameter, own_options: Mapping[int, Options]) -> None:
        """`own_options` are by the index of the layer in `net`."""
        inputs = caffe_pb2.LayerParameter(name="_input", type="Input")
        self.nodes = [Node("_input", "__NetInputLayer__", "", inputs)]
        self.ids = {"_input": 0}
        self._latest: dict[str, Output] = {}  # By the blob's name in the prototxt.
        self._repeats: Counter[str] = Counter()
        self._blobs: set[str] = set()
        shapes = (shape.dim for layer in net.layer for shape in layer.input_param.shape)
        self.input_shapes = [tuple(shape) for shape in shapes]  # As declared.
        for index, layer in self._running_layers(net):
            if layer.type == "Input":
                self._add_tops(0, list(layer.top))
            else:
                self._add_layer(layer, own_options.get(index, {}))
        self.options = caffe_pb2.NetParameter()
        self.options.CopyFrom(net)
        self.options.ClearField("layer")

    @property
    def inputs(self) -> list[str]:
        return list(self.nodes[0].definition.top)

    def blob_of(self, output: Output) -> str:
        name: str = self.nodes[output.layer].definition.top[output.top]
        return name

    def outputs_of(self, layer: int) -> list[Output]:
        return [Output(layer, top) for top in range(len(self.nodes[layer].definition.top))]

    def unconnected(self) -> list[int]:
        read = {bottom for node in self.nodes for bottom in node.definition.bottom}
        return [
            i for i, node in enumerate(self.nodes) if i and read.isdisjoint(node.definition.top)
        ]

    def find(self, name: str) -> Output:
        """By a layer's name in OpenCV, or else in the prototxt, or else by a blob's name."""
        if not name and len(self.nodes) > 1:
            return Output(len(self.nodes) - 1, 0)
        if name in self.ids:
            return Output(self.ids[name], 0)
        for layer, node in enumerate(self.nodes):
            if layer and node.stored_name == name:
                return Output(layer, 0)
        if name in self._latest:
            return self._latest[name]
        hint = suggestion(name, self.ids) or " getLayerNames() lists them."
        raise Error(f'the net has no layer "{name}".{hint}')

    def _running_layers(
        self, net: caffe_pb2.NetParameter
    ) -> Iterator[tuple[int, caffe_pb2.LayerParameter]]:
        """OpenCV knows no phases. Of the layers for training, those that would stop it go."""
        tested = [layer for layer in net.layer if _is_for_testing(layer)]
        names = {(layer.name, layer.type) for layer in tested}
        made = {top for layer in tested for top in layer.top if top not in layer.bottom}
        for index, layer in enumerate(net.layer):
            has_twin = (layer.name, layer.type) in names or any(
                top in made and top not in layer.bottom for top in layer.top
            )
            has_bottoms = bool(layer.bottom) and all(name in self._latest for name in layer.bottom)
            if _is_for_testing(layer) or (
                has_bottoms and not has_twin and "Loss" not in layer.type
            ):
                yield index, layer

    def _add_layer(self, layer: caffe_pb2.LayerParameter, own_options: Options) -> None:
        # OpenCV names a convolution after its top.
        name = self._new_name(
            layer.top[0] if layer.type == "Convolution" and layer.top else layer.name
        )
        definition = caffe_pb2.LayerParameter()
        definition.CopyFrom(layer)
        for part in ("bottom", "top", "include", "exclude"):
            definition.ClearField(part)
        definition.name = name
        definition.type = STAND_INS.get(layer.type, layer.type)
        bottoms = layer.bottom[:1] if definition.type == "Split" else layer.bottom
        definition.bottom.extend(self._blob_read_by(layer, bottom) for bottom in bottoms)
        shown_type = "Convolution" if layer.type == "ConvolutionDepthwise" else layer.type
        self.ids[name] = len(self.nodes)
        self.nodes.append(Node(name, shown_type, layer.name, definition, own_options))
        self._add_tops(self.ids[name], list(layer.top) or [name])

    def _new_name(self, stem: str) -> str:
        name = stem
        while name in self.ids:
            self._repeats[stem] += 1
            name = f"{stem}_{self._repeats[stem]}"
        return name

    def _add_tops(self, layer: int, names: list[str]) -> None:
        tops = self.nodes[layer].definition.top
        for name in names:
            self._latest[name] = Output(layer, len(tops))
            blob = name
            while blob in self._blobs:
                blob += f" after {self.nodes[layer].name}"
            self._blobs.add(blob)
            tops.append(blob)

    def _blob_read_by(self, layer: caffe_pb2.LayerParameter, bottom: str) -> str:
        if bottom not in self._latest:
            place = layer.source_location
            raise Error(
                f'{place.file}:{place.line}: layer "{layer.name}" ({layer.type}): no earlier layer '
                f'makes its bottom "{bottom}".{suggestion(bottom, self._latest)}'
            )
        return self.blob_of(self._latest[bottom])


def _is_for_testing(layer: caffe_pb2.LayerParameter) -> bool:
    def is_met(rule: caffe_pb2.NetStateRule) -> bool:
        return not rule.stage and (not rule.HasField("phase") or rule.phase == caffe_pb2.TEST)

    return any(map(is_met, layer.include)) if layer.include else not any(map(is_met, layer.exclude))
