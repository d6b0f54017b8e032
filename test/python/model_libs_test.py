"""SSD's functions, held to the sizes and names of the published models."""

import pytest

import caffe
from caffe import model_libs as libs
from dnn_samples import start


def weights_of(net, *types):
    layers = (layer for layer in net.layers if layer.type in types)
    return sum(blob.count for layer in layers for blob in layer.blobs)


def test_ssd300():
    n = start(1, 3, 300, 300)
    libs.VGGNetBody(
        n, "data", fully_conv=True, reduced=True, dilated=True, freeze_layers=["conv1_1", "none"]
    )
    for index, width, pad, stride in [
        (6, 256, 1, 2),
        (7, 128, 1, 2),
        (8, 128, 0, 1),
        (9, 128, 0, 1),
    ]:
        libs.ConvBNLayer(n, n.keys()[-1], f"conv{index}_1", False, True, width, 1, 0, 1)
        libs.ConvBNLayer(n, n.keys()[-1], f"conv{index}_2", False, True, 2 * width, 3, pad, stride)
    libs.CreateMultiBoxHead(
        n,
        num_classes=21,
        from_layers=["conv4_3", "fc7", "conv6_2", "conv7_2", "conv8_2", "conv9_2"],
        normalizations=[20, -1, -1, -1, -1, -1],
        use_batchnorm=False,
        min_sizes=[30, 60, 111, 162, 213, 264],
        max_sizes=[60, 111, 162, 213, 264, 315],
        aspect_ratios=[[2], [2, 3], [2, 3], [2, 3], [2], [2]],
        steps=[8, 16, 32, 64, 100, 300],
        kernel_size=3,
        pad=1,
    )
    net = caffe.Net(n, caffe.TEST)
    assert net.blobs["mbox_priorbox"].shape == (1, 2, 4 * 8732)
    assert net.blobs["mbox_conf"].shape == (1, 21 * 8732)
    assert net.params["conv4_3_norm_mbox_loc"][0].shape == (16, 512, 3, 3)
    assert weights_of(net, "Convolution", "Normalize") == 26_285_486
    written = {layer.name: layer for layer in n.to_proto().layer}
    assert list(written["fc6"].convolution_param.dilation) == [6]
    assert [rate.lr_mult for rate in written["conv1_1"].param] == [0, 0]
    assert [rate.lr_mult for rate in written["conv1_2"].param] == [1, 2]


# The weights are torchvision's counts, less its classifiers. Its Inception also has a factor for
# each of 17,216 channels.
@pytest.mark.parametrize(
    ("body", "size", "layer", "end", "shape", "weights"),
    [
        (libs.VGGNetBody, 224, "conv5_3", "fc7", (4096,), 134_260_544),
        (libs.ResNet101Body, 224, "scale4b22_branch2c", "pool5", (2048, 1, 1), 42_500_160),
        (libs.ResNet152Body, 224, "bn3b7_branch2a", "res5c", (2048, 7, 7), 58_143_808),
        (
            libs.InceptionV3Body,
            299,
            "mixed_10/tower_1/mixed/conv_1_bias",
            "mixed_10/join",
            (2048, 8, 8),
            21_785_568 - 17_216,
        ),
    ],
)
def test_bodies(body, size, layer, end, shape, weights):
    net = caffe.Net(body(start(1, 3, size, size), "data"), caffe.TEST)
    assert layer in net.params
    assert net.blobs[end].shape[1:] == shape
    assert weights_of(net, "Convolution", "InnerProduct", "Scale", "Bias") == weights


@pytest.mark.parametrize(
    ("body", "options", "end", "shape"),
    [
        (libs.VGGNetBody, {"fully_conv": True, "dilate_pool4": True}, "fc7", (4096, 14, 14)),
        (libs.VGGNetBody, {"nopool": True, "need_fc": False}, "conv4_4", (512, 14, 14)),
        (libs.ZFNetBody, {"fully_conv": True, "reduced": True}, "fc7", (1024, 8, 8)),
        (libs.ZFNetBody, {"need_fc8": True}, "prob", (1000,)),
        (libs.ResNet101Body, {"use_dilation_conv5": True}, "res5c", (2048, 14, 14)),
    ],
)
def test_options_of_bodies(body, options, end, shape):
    net = caffe.Net(body(start(1, 3, 224, 224), "data", **options), caffe.TEST)
    assert net.blobs[end].shape[1:] == shape


def test_annotated_data():
    n = caffe.NetSpec()
    n.data, n.label = libs.CreateAnnotatedDataLayer(
        "voc", 8, train=False, transform_param={"mirror": True}, batch_sampler=[{"max_trials": 5}]
    )
    layer = n.to_proto().layer[0]
    assert (layer.type, list(layer.top)) == ("AnnotatedData", ["data", "label"])
    assert (layer.include[0].phase, layer.data_param.batch_size) == (caffe.TEST, 8)
    assert layer.transform_param.mirror
    assert layer.annotated_data_param.batch_sampler[0].max_trials == 5
