"""NetSpec, and what reads one: coord_map and draw."""

import copy
import io
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from google.protobuf import text_format
from PIL import Image

import caffe
from caffe import coord_map, draw, layers, params
from caffe.draw._graph import graph_of
from caffe.draw._layout import lay_out
from caffe.proto import caffe_pb2
from nets import ROOT, classifier_spec


def parse(text):
    return text_format.Parse(text, caffe_pb2.NetParameter())


def test_names_and_options():
    n = caffe.NetSpec()
    n.data, n["label"] = layers.Data(
        ntop=2, batch_size=np.int64(4), transform_param={"mean_value": (1, 2)}
    )
    pooled = layers.Pooling(n.data, pool=params.Pooling.AVE, include={"phase": caffe.TEST})
    n.relu = layers.ReLU(pooled, in_place=True)
    n.up = layers.Deconvolution(n.relu, kernel_size=2, param=[{"lr_mult": 0}], name="other")
    n.quiet = layers.Silence(n.label, ntop=0)
    assert n.to_proto() == parse("""
        layer { name: "data" type: "Data" top: "data" top: "label"
                data_param { batch_size: 4 } transform_param { mean_value: [1, 2] } }
        layer { name: "Pooling1" type: "Pooling" bottom: "data" top: "Pooling1"
                pooling_param { pool: AVE } include { phase: TEST } }
        layer { name: "relu" type: "ReLU" bottom: "Pooling1" top: "Pooling1" }
        layer { name: "other" type: "Deconvolution" bottom: "Pooling1" top: "up"
                convolution_param { kernel_size: 2 } param { lr_mult: 0 } }
        layer { name: "quiet" type: "Silence" bottom: "label" }
    """)
    assert copy.deepcopy(n).to_proto() == pickle.loads(pickle.dumps(n.to_proto()))


def test_pooling_takes_a_size_for_each_axis():
    pooled = layers.Pooling(layers.Input(), kernel_size=[1, 2, 2], stride=2)
    options = pooled.to_proto().layer[1].pooling_param
    assert (options.kernel_sizes, options.stride) == ([1, 2, 2], 2)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="ReLU input 0 is not a Top"):
        layers.ReLU(layers.Data(ntop=2))
    with pytest.raises(AttributeError, match=r'"kernel_sise". Did you mean "kernel_size"'):
        layers.Convolution(kernel_sise=3).to_proto()
    with pytest.raises(KeyError, match="absent"):
        caffe.NetSpec()["absent"]


@pytest.mark.parametrize(
    "options",
    [
        {"kernel_size": 3, "pad": 5},
        {"kernel_h": 3, "kernel_w": 5, "pad": 7},
        {"kernel_size": 3, "dilation": 2, "pad": 6},
    ],
)
def test_a_crop_lies_over_its_reference(options):
    n = caffe.NetSpec()
    n.data = layers.Input(shape={"dim": [1, 1, 20, 20]})
    n.conv = layers.Convolution(n.data, num_output=1, weight_filler={"value": 1}, **options)
    n.pool = layers.Pooling(n.conv, kernel_size=2, stride=2, pool=params.Pooling.AVE)
    n.up = layers.Deconvolution(
        n.pool, num_output=1, kernel_size=4, stride=2, weight_filler={"value": 1}
    )
    n.crop = coord_map.crop(n.up, n.data)
    net = caffe.Net(n, caffe.TEST)
    net.blobs["data"].data[..., 8:10, 10:12] = 1
    spread = net.forward()["crop"][0, 0]
    assert [
        (spread * place).sum() / spread.sum() for place in np.indices((20, 20))
    ] == pytest.approx([8.5, 10.5])
    assert np.array_equal(
        coord_map.coord_map_from_to(n.crop, n.data)[2],
        [0] * len(n.crop.fn.params["crop_param"]["offset"]),
    )


def test_a_crop_sees_through_joined_channels():
    data = layers.Input()
    near, far = (layers.Convolution(data, kernel_size=size, pad=size // 2 + 2) for size in (3, 5))
    crop = coord_map.crop(layers.Concat(near, far), data)
    assert list(crop.fn.options().crop_param.offset) == [2]
    with pytest.raises(RuntimeError, match="connect"):
        coord_map.crop(layers.Concat(near, far, axis=2), data)


def test_tops_that_cannot_be_cropped():
    data = layers.Input()
    with pytest.raises(RuntimeError, match="connect"):
        coord_map.crop(layers.InnerProduct(data), data)
    with pytest.raises(AssertionError, match="scale"):
        coord_map.crop(layers.Pooling(data, kernel_size=2, stride=2), data)
    with pytest.raises(AssertionError, match="offsets"):
        coord_map.crop(layers.Convolution(data, kernel_size=3), data)


@pytest.mark.parametrize("rankdir", ["LR", "RL", "TB", "BT"])
def test_boxes_stay_apart_and_inside_the_image(rankdir):
    for path in (ROOT / "test/reference/nets").glob("*.prototxt"):
        image = lay_out(graph_of(parse(path.read_text()), None, True, {}), rankdir)
        covered = np.zeros((int(image.height), int(image.width)), int)
        for box in image.boxes:
            area = covered[int(box.top) :, int(box.left) :][: int(box.height), : int(box.width)]
            assert min(box.top, box.left) > 0
            assert area.shape == (int(box.height), int(box.width))
            area += 1
        assert covered.max() == 1


def test_formats(tmp_path):
    definition = classifier_spec().to_proto()
    assert Image.open(io.BytesIO(draw.draw_net(definition, "LR"))).format == "PNG"
    draw.draw_net_to_file(definition, tmp_path / "net.dot")
    assert "0 -> 1;" in (tmp_path / "net.dot").read_text()
    with pytest.raises(ValueError, match="not an image format"):
        draw.draw_net(definition, "LR", "txt")


def test_a_phase_leaves_layers_out():
    definition = parse(
        'layer { name: "<a>" include { phase: TEST } } layer { name: "b" exclude { phase: TEST } }'
    )
    texts = set(
        ElementTree.fromstring(draw.draw_net(definition, "TB", "svg", caffe.TEST)).itertext()
    )
    assert "<a>" in texts
    assert "b" not in texts


def test_names_stay_text_in_a_drawing():
    definition = parse(r'layer { name: "</text><script>&\033\000" }')
    image = ElementTree.fromstring(draw.draw_net(definition, "TB", "svg"))
    assert r"</text><script>&\x1b\x00" in image.itertext()


def test_a_net_shows_its_shapes_in_a_notebook(net):
    assert "-> 2 x 4 x 6 x 6" in ElementTree.fromstring(net._repr_svg_()).itertext()


def test_labels_for_graphviz():
    _, conv, _, relu, *_ = classifier_spec().to_proto().layer
    label = '"conv (Convolution) kernel size: 3 stride: 1 pad: 0"'
    assert draw.get_layer_label(conv, "TB") == label
    assert draw.get_layer_label(relu, "LR") == r'"relu\n(ReLU)"'
    assert [draw.get_edge_label(layer) for layer in (conv, relu)] == ["4", '""']
    assert draw.choose_color_by_layertype(conv.type) == "#FF5050"
