#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kLossCases = AddLayerCases({
    {"Accuracy", "accuracy_param { top_k: 2 }", {Real({6, 5, 2}), Whole({6, 2}, 5)}, 2},
    // Pairs far enough apart for the guard against a distance of 0 not to show.
    {"ContrastiveLoss",
     "contrastive_loss_param { margin: 2000 }",
     {Real({12, 4}, -1e3, 1e3), Real({12, 4}, -1e3, 1e3), Whole({12}, 2)}},
    {"ContrastiveLoss",
     "contrastive_loss_param { margin: 2 legacy_version: true }",
     {Real({12, 3, 1, 1}), Real({12, 3}), Whole({12, 1}, 2)}},
    {"EuclideanLoss", "", {Real({2, 3, 4, 2}), Real({2, 3, 4, 2})}},
    {"EuclideanLoss", "", {Real({2, 3, 4}), Real({2, 12})}},
    {"EuclideanLoss", "", {Real({5}), Real({5, 1})}},
    {"HingeLoss", "", {Real({6, 5}, -3, 3), Whole({6}, 5)}},
    {"HingeLoss", "hinge_loss_param { norm: L2 }", {Real({6, 2, 3}, -3, 3), Whole({6, 1}, 6)}},
    {"InfogainLoss", "", {Real({6, 5}), Whole({6}, 5), Real({1, 1, 5, 5})}},
    {"InfogainLoss",
     "infogain_loss_param { axis: -2 } loss_param { ignore_label: 1 }",
     {Real({2, 2, 3, 4}), Whole({2, 2, 4}, 3), Real({3, 3})}},
    {"MultinomialLogisticLoss", "", {Real({6, 5}, 0.1, 1), Whole({6}, 5)}},
    {"SigmoidCrossEntropyLoss", "", {Real({2, 3, 4}, -5, 5), Real({2, 12}, 0, 1)}},
    {"SigmoidCrossEntropyLoss",
     "loss_param { ignore_label: 2 normalization: VALID }",
     {Real({2, 3, 4}), Whole({2, 3, 4}, 3)}},
    {"SoftmaxWithLoss", "", {Real({6, 5}), Whole({6}, 5)}},
    {"SoftmaxWithLoss",
     "loss_param { ignore_label: 1 }",
     {Real({2, 3, 4, 2}), Whole({2, 4, 2}, 3)}},
    {"SoftmaxWithLoss", "loss_param { label_smoothing: 0.2 }", {Real({6, 5}), Whole({6}, 5)}},
    {"SoftmaxWithLoss",
     "loss_param { class_weight: [0.01, 0, 0.03] }",
     {Real({6, 3}), Whole({6}, 3)}},
    {"SoftmaxWithLoss",
     "loss_param { label_smoothing: 0.1 class_weight: [2, 1, 0.5] ignore_label: 1 }",
     {Real({2, 3, 4, 2}), Whole({2, 4, 2}, 3)}},
    {"SoftmaxWithLoss",
     "loss_param { class_weight: [2, 0.5] normalization: FULL } softmax_param { axis: -1 }",
     {Real({2, 3, 2}), Whole({2, 3}, 2)}},
});

const bool kLossRefusals = AddRefusedCases({
    {"Accuracy", "accuracy_param { top_k: 6 }", {{4, 5}, {4}}, "top_k is 6"},
    {"ContrastiveLoss", "", {{4, 2}, {4, 3}, {4}}, "they are 4 x 2 and 4 x 3"},
    {"ContrastiveLoss", "", {{4, 2}, {4, 2}, {3}}, "4 pairs need one label each"},
    {"EuclideanLoss", "", {{4, 2}, {4, 3}}, "they are 4 x 2 and 4 x 3"},
    {"EuclideanLoss", "", {{4, 2}, {2, 4}}, "one batch size"},
    {"HingeLoss", "", {{4, 5}, {4, 5}}, "need 4 labels"},
    {"InfogainLoss", "", {{4, 5}, {4}}, "it has no matrix"},
    {"InfogainLoss", "", {{4, 5}, {4}, {4, 4}}, "a matrix of 5 x 5, but it is 4 x 4"},
    {"InfogainLoss", "infogain_loss_param { source: 'absent' }", {{4, 5}, {4}}, "absent"},
    {"MultinomialLogisticLoss", "", {{4, 5}, {3}}, "need 4 labels"},
    {"SigmoidCrossEntropyLoss", "", {{4, 5}, {4}}, "one target for each score"},
    {"SigmoidCrossEntropyLoss",
     "loss_param { class_weight: [1, 9] }",
     {{4, 2}, {4, 2}},
     "only SoftmaxWithLoss"},
    {"SoftmaxWithLoss", "", {{4, 5}, {4, 5}}, "need 4 labels, but the labels are 4 x 5"},
    {"SoftmaxWithLoss", "loss_param { class_weight: 1 }", {{4, 2}, {4}}, "1 class_weight for 2"},
    {"SoftmaxWithLoss",
     "loss_param { class_weight: [1, -1] }",
     {{4, 2}, {4}},
     "class_weight is -1"},
    {"SoftmaxWithLoss", "loss_param { label_smoothing: 2 }", {{4, 2}, {4}}, "from 0 to 1"},
});

}  // namespace
}  // namespace caffe
