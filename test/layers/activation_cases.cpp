#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kActivationCases = AddLayerCases({
    {"AbsVal", "", {Real({2, 3, 7})}},
    {"BNLL", "", {Real({2, 3, 7}, -6, 6)}},
    {"Clip", "clip_param { min: -0.3 max: 0.5 }", {Real({2, 3, 7})}},
    {"Dropout", "dropout_param { dropout_ratio: 0.3 }", {Real({2, 3, 4, 5})}},
    {"ELU", "elu_param { alpha: 0.5 }", {Real({2, 3, 7})}},
    {"Exp", "exp_param { base: 2 scale: 3 shift: 1 }", {Real({2, 3, 7})}},
    {"Log", "log_param { base: 10 scale: 2 shift: 3 }", {Real({2, 3, 7})}},
    {"Power", "power_param { power: 0.37 scale: 0.8 shift: 2 }", {Real({2, 3, 7})}},
    {"Power", "power_param { power: 3 scale: -2 }", {Real({2, 3, 7})}},
    {"Power", "power_param { power: 2 shift: 1 }", {Real({2, 3, 7})}},
    {"Power", "power_param { scale: -2 }", {Real({2, 3, 7})}},
    {"ReLU", "", {Real({2, 19, 3, 5})}},
    {"ReLU", "relu_param { negative_slope: 0.1 }", {Real({2, 3, 7})}},
    {"ReLU", "relu_param { negative_slope: -2 }", {Real({2, 3, 7})}},
    {"Sigmoid", "", {Real({2, 3, 7}, -6, 6)}},
    {"Swish", "swish_param { beta: 1.5 }", {Real({2, 3, 7}, -4, 4)}},
    {"TanH", "", {Real({2, 3, 7}, -3, 3)}},
    {"Threshold", "threshold_param { threshold: 0.2 }", {Real({2, 3, 7})}},
    {"PReLU", "", {Real({2, 21, 3, 2})}},
    {"PReLU", "", {Real({3, 4})}},
    {"PReLU", "prelu_param { channel_shared: true }", {Real({2, 3, 21})}},
});

const bool kActivationRefusals = AddRefusedCases({
    {"Clip", "clip_param { min: 2 max: 1 }", {{4}}, "min, 2, is above max, 1"},
    {"Dropout", "dropout_param { dropout_ratio: 1 }", {{4}}, "dropout_ratio is 1"},
    {"Exp", "exp_param { base: -2 }", {{4}}, "base is -2"},
    {"Log", "log_param { base: 1 }", {{4}}, "base is 1"},
    {"ReLU", "", {{4}, {4}}, "takes 1 bottom, not 2"},
    {"ReLU", "param {}", {{4}}, "only 0 weight blobs"},
    {"ReLU", "loss_weight: [1, 2]", {{4}}, "2 loss_weights and 1 top"},
    {"PReLU", "", {{4}}, "a batch and channels, but is 4"},
});

}  // namespace
}  // namespace caffe
