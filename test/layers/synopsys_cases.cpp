// The layers and options of Synopsys's fork, and of converters from darknet.
#include "test/layers/cases.hpp"

namespace caffe {
namespace {

std::string Block(const std::string& name, const std::string& options) {
  return name + "_param { " + options + " }";
}
std::string Filters(const std::string& options) { return Block("convolution", options); }
std::string Linear(const std::string& options) { return Block("resize_bilinear", options); }
std::string Nearest(const std::string& options) {
  return Block("resize_nearest_neighbor", options);
}

const bool kUnevenPaddingCases = AddLayerCases({
    {"Convolution",
     Filters("num_output: 5 kernel_size: 3 stride: 2 pad_r: 1 pad_b: 1"),
     {Real({2, 3, 6, 8})}},
    {"Convolution",
     Filters("num_output: 5 group: 5 kernel_size: 3 stride: 2 pad_r: 1 pad_b: 1"),
     {Real({2, 5, 6, 4})}},
    {"Convolution",
     Filters("num_output: 4 kernel_size: 1 pad_r: 2 pad_b: 1"),
     {Real({2, 3, 3, 4})}},
    {"Convolution",
     Filters("num_output: 4 kernel_size: 3 pad_l: 2 pad_b: 3"),
     {Real({1, 3, 4, 5})}},
    {"Convolution",
     Filters("num_output: 2 kernel_size: 4 stride: 2 pad_type: 1"),
     {Real({2, 3, 5, 6})}},
    {"Deconvolution",
     Filters("num_output: 2 kernel_size: 3 stride: 2 pad_r: 1 pad_t: 2"),
     {Real({2, 3, 3, 4})}},
    {"Im2col", Filters("kernel_size: 2 pad_r: 1 pad_t: 1"), {Real({2, 2, 3, 4})}},
    {"Pooling", Block("pooling", "kernel_size: 2 pad_r: 1 pad_b: 1"), {Real({2, 5, 4, 3})}, 2},
    {"Pooling",
     Block("pooling", "pool: AVE kernel_size: 3 stride: 2 pad_l: 2 pad_b: 1"),
     {Real({2, 5, 5, 6})}},
    {"Pooling", Block("pooling", "pool: AVE_EXC_PAD kernel_size: 3 pad: 1"), {Real({2, 5, 4, 3})}},
    {"Pooling",
     Block("pooling", "pool: AVE_TF kernel_size: 3 stride: 2 pad_type: 1"),
     {Real({2, 5, 4, 5})}},
});

const bool kSynopsysCases = AddLayerCases({
    {"Add", "", {Real({2, 3, 4, 2}), Real({3, 1, 2})}},
    {"Sub", "", {Real({1, 3}), Real({2, 1})}},
    {"Mul", "", {Real({2, 3, 4, 5}), Real({2, 1, 1, 5})}},
    {"Div", "", {Real({2, 3}), Real({3}, 1, 2)}},
    {"BatchNorm",
     Block("batch_norm", "use_global_stats: true add_eps_before_sqrt: false eps: 0.1"),
     {Real({2, 3, 2, 2})}},
    {"BatchToSpaceND",
     Block("batch_to_space_nd", "block_shape: [2, 3] crops: [0, 1, 1, 0]"),
     {Real({6, 2, 2, 3})}},
    {"SpaceToBatchND",
     Block("space_to_batch_nd", "block_shape: [2, 3] paddings: [0, 1, 1, 1]"),
     {Real({2, 3, 4, 2})}},
    {"DepthToSpace", Block("depth_to_space", "block_size: 2"), {Real({2, 3, 2, 8})}},
    {"DepthToSpace",
     Block("depth_to_space", "block_size: 2 data_format: 'CRD'"),
     {Real({2, 8, 3, 2})}},
    {"SpaceToDepth",
     Block("space_to_depth", "block_size: 2 data_format: 'NCHW'"),
     {Real({2, 3, 4, 2})}},
    {"ExpandDimsND", Block("expand_dims_nd", "axis: [0, -1]"), {Real({2, 3})}},
    {"Squeeze", "", {Real({2, 1, 3, 1})}},
    {"Mish", "", {Real({2, 3, 7}, -4, 4)}},
    {"Pad", Block("pad", "paddings: [0, 0, 1, 0, 2, 1, 0, 3]"), {Real({2, 3, 2, 2})}},
    {"Pad", Block("pad", "paddings: [1, 0, 0, 0, 2, 1] constant_values: -2"), {Real({2, 3, 2})}},
    {"ReLU", Block("relu", "relu6: true"), {Real({2, 3, 7}, -9, 9)}},
    {"ReLU", Block("relu", "negative_slope: 0.5 minimum: -1 maximum: 2"), {Real({2, 3, 7}, -4, 4)}},
    {"ResizeBilinear", Linear("output_height: 7 output_width: 3"), {Real({2, 3, 4, 2})}},
    {"ResizeBilinear",
     Linear("output_height: 1 scale_width: 2 pytorch_half_pixel: true data_format: 'NCHW'"),
     {Real({2, 3, 4, 2})}},
    {"ResizeNearestNeighbor", Nearest("scale_height: 2 scale_width: 2"), {Real({2, 3, 4, 2})}},
    {"ResizeNearestNeighbor",
     Nearest("output_height: 7 output_width: 3 align_corners: true data_format: 'NCHW'"),
     {Real({2, 2, 3, 4})}},
    {"Upsample",
     Block("upsample", "height_scale: 2 width_scale: 3 mode: BILINEAR"),
     {Real({2, 3, 2, 3})}},
    {"UpsampleDarknet", Block("upsample_darknet", "stride: 2"), {Real({2, 3, 2, 3})}},
});

const bool kSynopsysRefusals = AddRefusedCases({
    {"Add", "", {{2, 3}, {2, 4}}, "2 x 4"},
    {"BatchNorm",
     Block("batch_norm", "use_global_stats: false add_eps_before_sqrt: false"),
     {{2, 3}},
     "needs use_global_stats"},
    {"BatchToSpaceND",
     Block("batch_to_space_nd", "block_shape: 2 crops: [0, 0]"),
     {{3, 4}},
     "batch of 3"},
    {"SpaceToBatchND",
     Block("space_to_batch_nd", "block_shape: 2 paddings: [0, 1]"),
     {{3, 4}},
     "axis 1 is 5"},
    {"Convolution",
     Filters("num_output: 1 kernel_size: 3 pad: 1 pad_r: 1"),
     {{1, 1, 4, 4}},
     "one form"},
    {"Convolution",
     Filters("num_output: 1 kernel_size: 3 pad_r: 1"),
     {{1, 1, 4}},
     "2 spatial axes"},
    {"Convolution",
     Filters("num_output: 1 kernel_size: 3 pad_type: 2"),
     {{1, 1, 4}},
     "pad_type is 2"},
    {"Deconvolution",
     Filters("num_output: 1 kernel_size: 3 pad_type: 1"),
     {{1, 1, 4}},
     "no pad_type"},
    {"DepthToSpace", Block("depth_to_space", "block_size: 2"), {{1, 4, 4, 6}}, "6 channels"},
    {"SpaceToDepth", "", {{1, 4, 4, 6}}, "block is 0"},
    {"ExpandDimsND", Block("expand_dims_nd", "axis: 3"), {{2, 3}}, "axis is (3)"},
    {"Pad", Block("pad", "paddings: [1, 1]"), {{2, 3}}, "two for each axis"},
    {"Pooling", Block("pooling", "kernel_size: 2 pad_b: 2"), {{1, 1, 4, 4}}, "pad is 2 x 0"},
    {"ResizeBilinear", Linear("data_format: 'CHW'"), {{1, 1, 4, 4}}, "\"CHW\""},
    {"ResizeNearestNeighbor", Nearest("scale_width: 0.1"), {{1, 4, 4, 1}}, "a width of 0"},
    {"Squeeze", Block("squeeze", "axis: 1"), {{1, 3}}, "not of size 1"},
    {"Upsample", Block("upsample", "height_scale: 2"), {{1, 1, 4, 4}}, "both height_scale and"},
});

}  // namespace
}  // namespace caffe
