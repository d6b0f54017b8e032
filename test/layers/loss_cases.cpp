#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kLossCases = AddLayerCases({
    {"Accuracy", "accuracy_param { top_k: 2 }", {Real({6, 5, 2}), Whole({6, 2}, 5)}, 2},
    {"SoftmaxWithLoss", "", {Real({6, 5}), Whole({6}, 5)}},
    {"SoftmaxWithLoss",
     "loss_param { ignore_label: 1 }",
     {Real({2, 3, 4, 2}), Whole({2, 4, 2}, 3)}},
});

const bool kLossRefusals = AddRefusedCases({
    {"Accuracy", "accuracy_param { top_k: 6 }", {{4, 5}, {4}}, "top_k is 6"},
    {"SoftmaxWithLoss", "", {{4, 5}, {4, 5}}, "need 4 labels, but the labels are 4 x 5"},
});

}  // namespace
}  // namespace caffe
