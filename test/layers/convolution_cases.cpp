#include "test/layers/cases.hpp"

namespace caffe {
namespace {

std::string Conv(const std::string& options) { return "convolution_param { " + options + " }"; }

const bool kConvolutionCases = AddLayerCases({
    {"Convolution", Conv("num_output: 4 kernel_size: 3"), {Real({2, 3, 6, 5})}},
    {"Convolution", Conv("num_output: 19 kernel_size: 1 bias_term: false"), {Real({2, 17, 3, 4})}},
    {"Convolution",
     Conv("num_output: 6 kernel_size: 3 stride: 2 pad: 1 group: 3"),
     {Real({2, 6, 7, 6})}},
    {"Convolution", Conv("num_output: 9 kernel_size: 3 pad: 1 group: 9"), {Real({2, 9, 4, 5})}},
    {"Convolution", Conv("num_output: 2 kernel_size: 3 dilation: 2 pad: 3"), {Real({1, 2, 5, 5})}},
    {"Convolution", Conv("num_output: 2 kernel_size: 3 stride: 2"), {Real({2, 2, 2, 5})}},
    {"Convolution", Conv("num_output: 2 kernel_h: 1 kernel_w: 3 pad_w: 2"), {Real({2, 2, 3, 4})}},
    {"Convolution", Conv("num_output: 3 kernel_size: 2"), {Real({2, 2, 3, 4, 3})}},
    {"Convolution", Conv("num_output: 3 kernel_size: 2 axis: 2"), {Real({2, 2, 3, 4})}},
    {"Convolution", Conv("num_output: 3 kernel_size: 1 axis: 3"), {Real({2, 2, 3, 4})}},
    {"Convolution",
     Conv("num_output: 3 kernel_size: 2"),
     {Real({1, 2, 3, 4}), Real({1, 2, 3, 4})},
     2},
    {"Deconvolution", Conv("num_output: 4 kernel_size: 4 stride: 2 pad: 1"), {Real({2, 3, 3, 4})}},
    {"Deconvolution",
     Conv("num_output: 4 kernel_size: 2 stride: 3 dilation: 2 group: 2"),
     {Real({2, 2, 3, 2})}},
    {"Deconvolution", Conv("num_output: 2 kernel_size: 2"), {Real({1, 2, 2, 3, 2})}},
    {"Im2col", "convolution_param { kernel_size: 3 stride: 2 pad: 1 }", {Real({2, 3, 5, 4})}},
    {"Im2col", "convolution_param { axis: 2 kernel_size: 2 dilation: 2 }", {Real({2, 2, 3, 5})}},
});

const bool kConvolutionRefusals = AddRefusedCases({
    {"Convolution", Conv("kernel_size: 3"), {{1, 3, 8, 8}}, "num_output is 0"},
    {"Convolution", Conv("num_output: 4"), {{1, 3, 8, 8}}, "needs kernel_size"},
    {"Convolution", Conv("num_output: 4 kernel_size: 3 stride: 0"), {{1, 3, 8, 8}}, "stride is 0"},
    {"Convolution", Conv("num_output: 4 kernel_h: 3"), {{1, 3, 8, 8}}, "kernel_w is missing"},
    {"Convolution", Conv("num_output: 4 kernel_size: [3, 3, 3]"), {{1, 3, 8, 8}}, "3 values"},
    {"Convolution", Conv("num_output: 4 kernel_size: 9"), {{1, 3, 8, 8}}, "would be 0 x 0"},
    {"Convolution",
     Conv("num_output: 4 kernel_size: 3 group: 2"),
     {{1, 3, 8, 8}},
     "group is 2, but must divide both its 3 input channels"},
    {"Convolution",
     Conv("num_output: 4 kernel_size: 3 weight_filler { type: 'xaver' }"),
     {{1, 3, 8, 8}},
     "Did you mean \"xavier\"?"},
    {"Deconvolution", Conv("num_output: 4 kernel_size: 1 pad: 3"), {{1, 3, 2, 2}}, "size of -4"},
    {"Im2col", "convolution_param { kernel_size: 5 }", {{2, 3, 3, 3}}, "too small"},
});

}  // namespace
}  // namespace caffe
