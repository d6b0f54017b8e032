#include "test/layers/cases.hpp"

namespace caffe {
namespace {

std::string Pool(const std::string& options) { return "pooling_param { " + options + " }"; }

const bool kPoolingCases = AddLayerCases({
    {"Pooling", Pool("kernel_size: 3 stride: 2"), {Real({2, 21, 6, 7})}},
    {"Pooling", Pool("kernel_size: 3 stride: 2 pad: 2"), {Real({2, 3, 6, 5})}, 2},
    {"Pooling", Pool("kernel_size: 2 stride: 2"), {Real({2, 3, 1, 1})}},
    {"Pooling", Pool("kernel_size: 2 stride: 2 ceil_mode: false"), {Real({2, 3, 5, 5})}},
    {"Pooling", Pool("pool: AVE kernel_size: 3 stride: 2 pad: 1"), {Real({2, 21, 6, 7})}},
    {"Pooling", Pool("pool: AVE global_pooling: true"), {Real({2, 9, 3, 4})}},
    {"Pooling", Pool("pool: STOCHASTIC kernel_size: 3 stride: 2"), {Real({2, 3, 6, 5}, 0.1, 1)}},
    {"Pooling", Pool("kernel_size: 3 stride: 2 pad: 1"), {Real({2, 3, 8})}},
    {"Pooling", Pool("kernel_size: 1"), {Real({2, 3, 4})}},
    {"Pooling", Pool("kernel_size: [2, 3, 2] stride: 2"), {Real({2, 3, 5, 4, 3})}},
    {"Pooling", Pool("pool: AVE kernel_size: 2 pad: [1, 0, 0, 1]"), {Real({2, 2, 2, 3, 3, 2})}},
    {"SPP", "spp_param { pyramid_height: 3 }", {Real({2, 3, 7, 8})}},
    {"SPP", "spp_param { pyramid_height: 2 pool: AVE }", {Real({2, 3, 5, 3})}},
    {"SPP", "spp_param { pyramid_height: 1 pool: STOCHASTIC }", {Real({2, 3, 3, 3}, 0.1, 1)}},
});

const bool kPoolingRefusals = AddRefusedCases({
    {"Pooling", "", {{1, 3, 8, 8}}, "kernel_size is 0 x 0"},
    {"Pooling", Pool("kernel_size: 2 stride: 0"), {{1, 3, 8, 8}}, "stride is 0"},
    {"Pooling", Pool("kernel_size: 2 pad: 2"), {{1, 3, 8, 8}}, "pad is 2 x 2"},
    {"Pooling", Pool("kernel_size: 4294967295 pad: 2147483647"), {{1, 3, 8, 8}}, "at most"},
    {"Pooling", Pool("kernel_size: 9"), {{1, 3, 8, 8}}, "8 x 8 is too small"},
    {"Pooling", Pool("kernel_size: 2"), {{3, 8}}, "not 3 x 8"},
    {"Pooling", Pool("kernel_size: 2 global_pooling: true"), {{1, 3, 8, 8}}, "takes no kernel"},
    {"Pooling",
     Pool("kernel_size: 2 kernel_size: 2"),
     {{1, 3, 4, 4, 4}},
     "kernel_size has 2 values"},
    {"Pooling", Pool("kernel_h: 2 kernel_w: 2"), {{1, 3, 4}}, "for 2 spatial axes"},
    {"Pooling", Pool("kernel_size: 2"), {{1, 3, 4}}, "a mask", 2},
    {"SPP", "", {{2, 3, 4, 4}}, "pyramid_height is 0"},
    {"SPP", "spp_param { pyramid_height: 99 }", {{2, 3, 4, 4}}, "a side of 4 cannot be cut into 8"},
});

}  // namespace
}  // namespace caffe
