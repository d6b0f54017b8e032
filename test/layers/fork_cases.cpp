#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kForkCases = AddLayerCases({
    {"Axpy", "", {Real({2, 3, 1, 1}), Real({2, 3, 4, 2}), Real({2, 3, 4, 2})}},
    {"Axpy", "", {Real({2, 3}), Real({2, 3, 4, 2}), Real({2, 3, 4, 2})}},
    {"BatchNorm", "batch_norm_param { scale_bias: true }", {Real({3, 21, 4, 5})}},
    {"BatchNorm", "batch_norm_param { scale_bias: true use_global_stats: true }", {Real({4, 3})}},
    {"BN", "bn_param { bn_mode: LEARN }", {Real({3, 4, 2, 3})}},
    {"BN", "bn_param { bn_mode: INFERENCE }", {Real({3, 4, 2, 3})}},
    {"BN", "bn_param { momentum: 0.5 }", {Real({3, 4, 2, 3})}},
    {"ConvolutionDepthwise", "convolution_param { kernel_size: 3 pad: 1 }", {Real({2, 5, 4, 4})}},
    {"DepthwiseConvolution",
     "convolution_param { kernel_size: 2 num_output: 6 group: 3 }",
     {Real({2, 3, 4, 4})}},
    {"CropCenter", "crop_center_param { crop_size: [0, 1, 2] }", {Real({2, 4, 6, 3})}},
    {"Dropout", "dropout_param { scale_train: false }", {Real({4, 9})}},
    {"Interp", "interp_param { height: 7 width: 1 }", {Real({2, 3, 3, 4})}},
    {"Interp", "interp_param { zoom_factor: 3 pad_beg: -1 pad_end: -1 }", {Real({2, 3, 5, 4})}},
    {"Interp", "interp_param { shrink_factor: 2 }", {Real({2, 3, 5, 6})}},
    {"Interp", "interp_param { align_corners: false }", {Real({2, 3, 3, 4}), Real({1, 1, 7, 3})}},
    {"Normalize", "norm_param {}", {Real({2, 3, 4, 2})}},
    {"Normalize",
     "norm_param { across_spatial: false channel_shared: false }",
     {Real({2, 9, 3, 2})}},
    {"Normalize", "norm_param { channel_shared: false eps: 0.5 }", {Real({3, 5})}},
    {"Permute", "permute_param { order: [0, 2, 3, 1] }", {Real({2, 3, 4, 5})}},
    {"Permute", "permute_param { order: 2 }", {Real({2, 3, 4})}},
    {"ReLU6", "", {Real({4, 21}, -3, 9)}},
    {"ShuffleChannel", "shuffle_channel_param { group: 3 }", {Real({2, 12, 2, 3})}},
    {"Upsample", "upsample_param { scale: 3 }", {Real({2, 3, 2, 3})}},
    {"Upsample", "upsample_param { upsample_h: 5 upsample_w: 7 }", {Real({2, 3, 2, 3})}},
    {"Upsample",
     "upsample_param { scale_h: 2 scale_w: 3 }",
     {Real({2, 5, 1, 1}), Whole({2, 5, 1, 1}, 6)}},
});

const bool kForkRefusals = AddRefusedCases({
    {"Axpy", "", {{2, 4}, {2, 3, 5}, {2, 3, 5}}, "the factor, is 2 x 4"},
    {"Axpy", "", {{2, 3}, {2, 3, 5}, {2, 3, 4}}, "not 2 x 3 x 5 and 2 x 3 x 4"},
    {"CropCenter", "crop_center_param { crop_size: [0, 2] }", {{2, 4}}, "cannot cut 2 from both"},
    {"CropCenter", "crop_center_param { crop_size: [0, 0] }", {{2}}, "crop_size has 2 values"},
    {"Interp", "", {{1, 1, 2, 2}}, "it needs a size"},
    {"Interp", "interp_param { height: 3 }", {{1, 1, 2, 2}}, "both height and width"},
    {"Interp", "interp_param { shrink_factor: 0 }", {{1, 1, 2, 2}}, "shrink_factor 0"},
    {"Interp", "interp_param { zoom_factor: 2 pad_beg: 1 }", {{1, 1, 2, 2}}, "pad_beg is 1"},
    {"Interp", "interp_param { use_blob_size: true }", {{1, 1, 2, 2}}, "needs a second bottom"},
    {"Normalize", "", {{5}}, "no axis 1"},
    {"Permute", "permute_param { order: [0, 0] }", {{2, 3}}, "order is (0, 0)"},
    {"Permute", "permute_param { order: 2 }", {{2, 3}}, "axes of its bottom of 2 x 3"},
    {"ReLU6", "relu6_param { negative_slope: 0.1 }", {{2}}, "negative_slope is set"},
    {"ShuffleChannel", "shuffle_channel_param { group: 2 }", {{2, 3}}, "divide its 3 channels"},
    {"Upsample", "upsample_param { scale: 0 }", {{1, 1, 2, 2}}, "images of 0 x 0"},
    {"Upsample", "upsample_param { upsample_h: 4 }", {{1, 1, 2, 2}}, "both upsample_h and"},
    {"Upsample", "", {{1, 1, 2, 2}, {1, 1, 2, 3}}, "the mask, is 1 x 1 x 2 x 3"},
});

}  // namespace
}  // namespace caffe
