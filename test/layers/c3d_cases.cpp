#include "test/layers/cases.hpp"

namespace caffe {
namespace {

constexpr const char* kClipFilters =
    "convolution3d_param { num_output: 2 kernel_size: 3 kernel_depth: 2 pad: 1 temporal_stride: 2 "
    "}";

const bool kC3dCases = AddLayerCases({
    {"Convolution3D", kClipFilters, {Real({2, 2, 4, 3, 4})}},
    {"Deconvolution3D", kClipFilters, {Real({2, 2, 2, 3, 4})}},
    {"Pooling3D",
     "pooling3d_param { kernel_size: 2 kernel_depth: 1 stride: 2 }",
     {Real({2, 3, 2, 5, 4})}},
    {"Pooling3D",
     "pooling3d_param { pool: AVE kernel_size: 2 kernel_depth: 2 stride: 2 pad: 1 }",
     {Real({2, 3, 3, 3, 4})}},
});

const bool kC3dRefusals = AddRefusedCases({
    {"Convolution3D", kClipFilters, {{1, 3, 8, 8}}, "must be clips"},
    {"Pooling3D", "pooling3d_param { kernel_size: 2 }", {{1, 3, 4, 4, 4}}, "with kernel_depth"},
    {"Convolution",
     "convolution_param { num_output: 1 kernel_size: 1 kernel_depth: 3 }",
     {{1, 3, 4, 4, 4}},
     "for C3D's layers"},
});

}  // namespace
}  // namespace caffe
