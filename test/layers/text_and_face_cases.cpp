#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kTextCases = AddLayerCases({
    {"Transpose", "transpose_param { dim: [3, 2, 0, 1] }", {Real({2, 3, 4, 5})}},
    {"Reverse", "", {Real({4, 2, 3})}},
    {"Reverse", "reverse_param { axis: -3 }", {Real({2, 5, 2, 3})}},
    {"Lstm", "lstm_param { num_output: 3 }", {Real({4, 2, 5})}},
    {"Lstm", "lstm_param { num_output: 17 }", {Real({1, 3, 2, 2})}},
    {"Lstm", "lstm_param { num_output: 3 clipping_threshold: 0.05 }", {Real({4, 2, 5})}},
    {"WarpCTCLoss", "", {Real({7, 3, 4}, -3, 3), Whole({3, 3, 1, 1}, 4)}},
    {"WarpCTCLoss", "ctc_loss_param { blank_index: -1 }", {Real({3, 4, 5, 1}), Whole({4}, 5)}},
    {"CTCGreedyDecoder", "", {Real({6, 3, 4})}},
    {"CTCGreedyDecoder", "", {Real({6, 3, 4}), Whole({3, 4}, 4)}},
    {"DenseBlock", "denseblock_param { numTransition: 2 growthRate: 3 }", {Real({2, 4, 3, 4})}},
    {"DenseBlock",
     "denseblock_param { numTransition: 2 growthRate: 1 use_BC: true use_dropout: true "
     "dropout_amount: 0.3 }",
     {Real({2, 3, 3, 3})}},
    {"DenseBlock",
     "phase: TEST denseblock_param { numTransition: 2 growthRate: 2 }",
     {Real({1, 3, 4, 3})}},
});

const bool kTextRefusals = AddRefusedCases({
    {"Transpose", "transpose_param { dim: [1, 0] }", {{2, 3, 4}}, "dim is (1, 0)"},
    {"Transpose", "transpose_param { dim: [1, 1] }", {{2, 3}}, "each axis of its bottom of 2 x 3"},
    {"Reverse", "reverse_param { axis: 2 }", {{2, 3}}, "no axis 2"},
    {"Lstm", "", {{2, 3, 4}}, "num_output is 0"},
    {"Lstm", "lstm_param { num_output: 2 }", {{6, 4}}, "steps x streams x inputs, not 6 x 4"},
    {"WarpCTCLoss", "", {{5, 2}, {2, 3}}, "steps x items x classes, not 5 x 2"},
    {"WarpCTCLoss", "", {{2, 5, 4}, {2, 3}}, "needs 5 rows of labels"},
    {"CTCGreedyDecoder", "ctc_decoder_param { blank_index: 4 }", {{5, 2, 4}}, "have 4 classes"},
    {"DenseBlock", "", {{2, 3}}, "N x C x H x W"},
    {"DenseBlock", "denseblock_param { numTransition: 0 }", {{1, 2, 3, 3}}, "numTransition is 0"},
    {"DenseBlock", "denseblock_param { growthRate: -1 }", {{1, 2, 3, 3}}, "growthRate is -1"},
    {"DenseBlock",
     "denseblock_param { use_dropout: true dropout_amount: 1 }",
     {{1, 2, 3, 3}},
     "dropout_amount is 1"},
});

const bool kFaceCases = AddLayerCases({
    {"Flip", "", {Real({2, 3, 4, 5})}},
    {"Flip", "flip_param { flip_height: true flip_width: false }", {Real({2, 3, 4, 5})}},
    {"CenterLoss", "center_loss_param { num_output: 3 }", {Real({5, 2, 2}), Whole({5}, 3)}},
    {"MarginInnerProduct",
     "margin_inner_product_param { num_output: 3 }",
     {Real({5, 4}), Whole({5}, 3)}},
    {"MarginInnerProduct",
     "margin_inner_product_param { num_output: 3 type: QUADRUPLE base: 2 gamma: 0.5 }",
     {Real({9, 2, 2}), Whole({9}, 3)},
     2},
    {"LabelSpecificAdd", "label_specific_add_param { bias: -0.35 }", {Real({6, 3}), Whole({6}, 3)}},
    {"InnerProduct", "inner_product_param { num_output: 3 normalize: true }", {Real({4, 5})}},
    {"Normalize", "", {Real({2, 3, 4, 2})}},
    {"Normalize", "normalize_param {}", {Real({3, 5})}},
    {"Normalize", "normalize_param { bp_norm: true }", {Real({2, 3, 4, 2})}, 2},
    {"Normalize",
     "normalize_param { normalize_type: 'L1' bp_norm: true }",
     {Real({2, 3, 4, 2})},
     2},
});

const bool kFaceRefusals = AddRefusedCases({
    {"Flip", "", {{2, 3}}, "N x C x H x W"},
    {"CenterLoss", "", {{2, 3}, {2}}, "num_output is 0"},
    {"CenterLoss", "center_loss_param { num_output: 2 }", {{2, 3}, {3}}, "needs 2 labels"},
    {"CenterLoss",
     "center_loss_param { num_output: 2 distance_type: 'L1' }",
     {{2, 3}, {2}},
     "distance_type is \"L1\""},
    {"MarginInnerProduct", "", {{2, 3}, {2}}, "num_output is 0"},
    {"LabelSpecificAdd", "", {{2, 3}, {3}}, "need 2 labels"},
    {"InnerProduct",
     "inner_product_param { num_output: 2 normalize: true transpose: true }",
     {{2, 3}},
     "with transpose"},
    {"Normalize", "normalize_param { normalize_type: 'L3' }", {{2, 3}}, "must be L2 or L1"},
    {"Normalize", "normalize_param { fix_gradient: true }", {{2, 3}}, "fix_gradient"},
    {"Normalize", "normalize_param {} norm_param {}", {{2, 3}}, "Give one"},
});

}  // namespace
}  // namespace caffe
