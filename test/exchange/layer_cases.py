"""Layers and options that test/reference/ lacks, as nets on random inputs."""

import numpy as np


def inputs(**shapes):
    return "".join(
        layer("Input", f"input_param {{ shape {{ dim: {list(shape)} }} }}", "", name, name)
        for name, shape in shapes.items()
    )


def layer(kind, options="", bottoms="x", tops="y", name="it"):
    blobs = [f'bottom: "{blob}"' for blob in bottoms.split()] + [
        f'top: "{blob}"' for blob in tops.split()
    ]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(blobs)} {options} }}\n'


def sizes(value):
    """Those that an ONNX model declares: a name, a number, or 0 for neither."""
    return [size.dim_param or size.dim_value for size in value.type.tensor_type.shape.dim]


RANDOM = '{ type: "uniform" min: 0.5 max: 1.5 }'
IMAGES = {"x": (2, 4, 7, 6)}

# Each is the shapes of its inputs, and its other layers. Caffe 1.0 has an equivalent of these,
WITH_EQUIVALENT = {
    "axpy": ({"a": (2, 4, 1, 1), "z": (2, 4, 7, 6), **IMAGES}, layer("Axpy", bottoms="a x z")),
    "bn": (
        IMAGES,
        layer("BN", f"bn_param {{ slope_filler {RANDOM} bias_filler {RANDOM} frozen: true }}"),
    ),
    "bn_of_batch": (
        IMAGES,
        layer("BN", f"bn_param {{ scale_filler {RANDOM} shift_filler {RANDOM} }}"),
    ),
    "batch_norm_nvcaffe": (
        IMAGES,
        layer("BatchNorm", f"batch_norm_param {{ scale_filler {RANDOM} }}"),
    ),
    "clip": (IMAGES, layer("Clip", "clip_param { min: -1 max: 2 }")),
    "convolution_overhang": (
        IMAGES,
        layer(
            "Convolution",
            f"convolution_param {{ num_output: 2 kernel_size: 7 stride: 2 "
            f"weight_filler {RANDOM} }}",
        ),
    ),
    "crop_center": (IMAGES, layer("CropCenter", "crop_center_param { crop_size: [0, 0, 2, 1] }")),
    "depthwise": (
        IMAGES,
        layer(
            "ConvolutionDepthwise",
            f"convolution_param {{ kernel_size: 3 weight_filler {RANDOM} engine: MKLDNN }}",
        ),
    ),
    "dropout_unscaled": (
        IMAGES,
        layer("Dropout", "dropout_param { dropout_ratio: 0.3 scale_train: false }"),
    ),
    "eltwise_of_two_ranks": (
        {**IMAGES, "z": (7, 1)},
        layer("Eltwise", "eltwise_param { broadcast: true }", bottoms="x z"),
    ),
    "eltwise_broadcast": ({**IMAGES, "z": (2, 1, 7, 1)}, layer("Eltwise", bottoms="x z")),
    "expand": ({"x": (2, 1, 3)}, layer("Expand", "expand_param { shape { dim: [1, 4, 3] } }")),
    "interp": (IMAGES, layer("Interp", "interp_param { zoom_factor: 2 pad_beg: -1 }")),
    "interp_edges": (
        IMAGES,
        layer("Interp", "interp_param { height: 14 width: 18 align_corners: false }"),
    ),
    "normalize": (
        IMAGES,
        layer(
            "Normalize",
            f"norm_param {{ across_spatial: false channel_shared: false scale_filler {RANDOM} }}",
        ),
    ),
    "normalize_whole": (IMAGES, layer("Normalize", "norm_param {}")),
    "normalize_bare": (IMAGES, layer("Normalize")),
    "normalize_features": ({"x": (2, 5)}, layer("Normalize", "normalize_param {}")),
    "permute": (IMAGES, layer("Permute", "permute_param { order: [0, 3, 2, 1] }")),
    "pool_floor": (
        IMAGES,
        layer(
            "Pooling",
            "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 ceil_mode: false }",
        ),
    ),
    "pool_past_the_end": (
        IMAGES,
        layer("Pooling", "pooling_param { pool: AVE kernel_size: 1 stride: 4 }"),
    ),
    "pool_stochastic": (
        IMAGES,
        layer("AbsVal", tops="z", name="abs")
        + layer("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 3 stride: 2 }", "z"),
    ),
    "relu6_in_place": (
        IMAGES,
        layer("Power", "power_param { scale: 3 }")
        + layer("ReLU6", bottoms="y")
        + layer("TanH", bottoms="y"),
    ),
    "shared_name": (
        IMAGES,
        layer("Scale", f"scale_param {{ filler {RANDOM} }}", tops="z")
        + layer("Scale", f"scale_param {{ filler {RANDOM} }}", "z"),
    ),
    "shuffle_channel": (
        {"x": (2, 6, 3, 2)},
        layer("ShuffleChannel", "shuffle_channel_param { group: 2 }"),
    ),
    "swish": (IMAGES, layer("Swish", "swish_param { beta: 2 }")),
    "upsample": (IMAGES, layer("Upsample", "upsample_param { scale_h: 2 scale_w: 3 }")),
    "upsample_uneven": (
        IMAGES,
        layer("Upsample", "upsample_param { upsample_h: 10 upsample_w: 25 }"),
    ),
}

# and these are only for ONNX.
REGIONS = {
    **IMAGES,
    "regions": np.array([[1, 0, 1, 8, 9], [0, 2, 2, 11, 5], [1, 4, 0, 5, 13]], np.float32),
}
DETECTOR = layer(
    "PriorBox",
    "prior_box_param { min_size: 8 aspect_ratio: 2 variance: 0.05 }",
    "x image",
    "priors",
) + layer("Sigmoid", bottoms="logits", tops="scores")
PREDICTIONS = {"x": (2, 1, 3, 3), "image": (2, 1, 18, 18), "offsets": (2, 108), "logits": (2, 81)}


def detector(options):
    options = f"detection_output_param {{ num_classes: 3 {options} }}"
    return PREDICTIONS, DETECTOR + layer("DetectionOutput", options, "offsets scores priors")


def attention(options, bottoms):
    return layer("Attention", f"attention_param {{ {options} }}", bottoms)


HEADS = {"q": (2, 4, 3, 5), "k": (2, 2, 6, 5), "v": (2, 2, 6, 7)}

WITHOUT_EQUIVALENT = {
    "attention_padded": (
        {"x": (2, 3, 4), "mask": np.array([[1, 1, 0], [0, 1, 1]], np.float32)},
        attention("num_heads: 2 causal: true mask: PADDING dropout_ratio: 0.5", "x mask"),
    ),
    "attention_of_heads": (
        {**HEADS, "mask": (3, 6)},
        attention("project: false mask: SCORES scale: 0.3", "q k v mask"),
    ),
    "detections": detector(
        "code_type: CENTER_SIZE keep_top_k: 9 nms_param { top_k: 12 } clip: true"
    ),
    "detections_by_corners": detector("code_type: CORNER_SIZE confidence_threshold: 0.5"),
    "no_detections": detector("confidence_threshold: 2 keep_top_k: 9"),
    "dense_block": (
        IMAGES,
        layer(
            "DenseBlock",
            "denseblock_param { numTransition: 2 growthRate: 2 use_BC: true "
            f'Filter_Filler {{ type: "msra" }} BN_Scaler_Filler {RANDOM} '
            f"BN_Bias_Filler {RANDOM} }}",
        ),
    ),
    "flip": (IMAGES, layer("Flip", "flip_param { flip_height: true }")),
    "normalize_l1": (
        IMAGES,
        layer("Normalize", 'normalize_param { normalize_type: "L1" }', tops="y norms"),
    ),
    "lstm_backwards": (
        IMAGES,
        layer("Transpose", "transpose_param { dim: [3, 0, 2, 1] }", tops="steps", name="steps")
        + layer("Reverse", "", "steps", "back", "back")
        + layer(
            "Lstm",
            f'lstm_param {{ num_output: 3 weight_filler {{ type: "xavier" }} '
            f"bias_filler {RANDOM} }}",
            "back",
        ),
    ),
    "lstm_exposed": (
        {
            "x": (4, 2, 3),
            "cont": np.array([[1, 0], [1, 1], [0, 1], [1, 1]], np.float32),
            "h": (1, 2, 5),
            "c": (1, 2, 5),
        },
        layer(
            "LSTM",
            "recurrent_param { num_output: 5 expose_hidden: true "
            'weight_filler { type: "xavier" } }',
            "x cont h c",
            "y last_h last_c",
        ),
    ),
    "reorg": ({"x": (2, 8, 4, 6)}, layer("Reorg", "reorg_param { stride: 2 }")),
    "reorg_reversed": ({"x": (2, 8, 4, 6)}, layer("Reorg", "reorg_param { reverse: true }")),
    "roi_align": (
        REGIONS,
        layer(
            "ROIAlign",
            "roi_align_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.5 }",
            "x regions",
        ),
    ),
    "roi_pooling": (
        REGIONS,
        layer(
            "ROIPooling",
            "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.5 }",
            "x regions",
        ),
    ),
    "weighted_smooth_loss": (
        {"x": (4, 3), "label": np.array([0, 2, 1, 2], np.float32)},
        layer(
            "SoftmaxWithLoss",
            "loss_param { class_weight: [1, 2, 0.5] label_smoothing: 0.1 }",
            "x label",
        ),
    ),
    "class_weighting": (
        {"x": (4, 3), "label": np.array([0, 2, 1, 2], np.float32)},
        layer(
            "SoftmaxWithLoss",
            "loss_param { weight_by_label_freqs: true class_weighting: [1, 2, 0.5] }",
            "x label",
        ),
    ),
    "pre_fixed": (
        {"x": (4, 3), "label": np.array([0, 2, 1, 2], np.float32)},
        layer(
            "SoftmaxWithLoss",
            "loss_param { normalization: PRE_FIXED pre_fixed_normalizer: 7 }",
            "x label",
        ),
    ),
    "smooth_l1": (
        {**IMAGES, "z": IMAGES["x"]},
        layer("SmoothL1Loss", "smooth_l1_loss_param { sigma: 0.5 }", "x z"),
    ),
    "unpool": (
        IMAGES,
        layer("Pooling", "pooling_param { kernel_size: 2 stride: 2 }", tops="z mask")
        + layer("Upsample", "upsample_param { pad_out_h: true }", "z mask"),
    ),
}


def prepare(doppio, case):
    """The net, whose weights are its fillers' for the seed 1, and values for its inputs."""
    given, layers = case
    random = np.random.default_rng(0)
    values = {
        name: 2 * random.standard_normal(value, np.float32) if isinstance(value, tuple) else value
        for name, value in given.items()
    }
    return doppio.net(
        inputs(**{name: value.shape for name, value in values.items()}) + layers
    ), values


FILLERS = ("--allow_fresh", "--seed=1")
