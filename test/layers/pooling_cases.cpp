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
});

const bool kPoolingRefusals = AddRefusedCases({
    {"Pooling", "", {{1, 3, 8, 8}}, "kernel_size is 0 x 0"},
    {"Pooling", Pool("kernel_size: 2 stride: 0"), {{1, 3, 8, 8}}, "stride is 0"},
    {"Pooling", Pool("kernel_size: 2 pad: 2"), {{1, 3, 8, 8}}, "pad is 2 x 2"},
    {"Pooling", Pool("kernel_size: 9"), {{1, 3, 8, 8}}, "8 x 8 is too small"},
    {"Pooling", Pool("kernel_size: 2"), {{3, 8}}, "not 3 x 8"},
    {"Pooling", Pool("kernel_size: 2 global_pooling: true"), {{1, 3, 8, 8}}, "takes no kernel"},
});

}  // namespace
}  // namespace caffe
