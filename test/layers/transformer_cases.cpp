#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kTransformerCases = AddLayerCases({
    {"GELU", "", {Real({3, 21}, -5, 5)}},
    {"GELU", "gelu_param { approximate: true }", {Real({3, 21}, -5, 5)}},
    {"HardSwish", "", {Real({3, 21}, -5, 5)}},

    {"LayerNorm", "", {Real({2, 3, 37})}},
    {"LayerNorm", "", {Real({21}, 20, 21)}},
    {"LayerNorm", "layer_norm_param { axis: 1 eps: 0.1 }", {Real({2, 3, 4, 5})}},
    {"LayerNorm", "layer_norm_param { affine: false }", {Real({4, 6})}},
    {"GroupNorm", "group_norm_param { num_groups: 3 }", {Real({2, 21, 7, 5})}},
    {"GroupNorm", "group_norm_param { num_groups: 4 affine: false }", {Real({2, 4, 5})}},
    {"GroupNorm", "group_norm_param { num_groups: 2 eps: 0.1 }", {Real({3, 38}, 20, 21)}},

    {"MatMul", "", {Real({7, 19}), Real({19, 5})}},
    {"MatMul", "", {Real({2, 9, 7, 19}), Real({2, 9, 19, 35})}},
    {"MatMul", "", {Real({3, 2, 300}), Real({300, 4})}},
    {"MatMul", "matmul_param { transpose_a: true }", {Real({2, 1, 4, 3}), Real({9, 4, 5})}},
    {"MatMul", "matmul_param { transpose_b: true }", {Real({1, 9}), Real({17, 1, 9})}},
    {"MatMul",
     "matmul_param { transpose_a: true transpose_b: true }",
     {Real({2, 4, 3}), Real({2, 5, 4})}},

    {"Attention", "", {Real({2, 5, 4})}},
    {"Attention", "attention_param { num_heads: 3 causal: true }", {Real({2, 21, 6})}},
    {"Attention", "attention_param { num_heads: 4 bias_term: false }", {Real({1, 3, 4})}},
    {"Attention", "attention_param { num_heads: 2 }", {Real({2, 1, 4}), Real({2, 5, 4})}},
    {"Attention",
     "attention_param { num_heads: 2 causal: true }",
     {Real({2, 5, 4}), Real({2, 3, 4}), Real({2, 3, 4})}},
});

const bool kTransformerRefusals = AddRefusedCases({
    {"LayerNorm", "layer_norm_param { axis: 2 }", {{2, 3}}, "no axis 2"},
    {"LayerNorm", "layer_norm_param { eps: -1 }", {{2, 3}}, "eps is -1"},
    {"GroupNorm", "", {{2, 48, 3}}, "num_groups is 32, but must divide the 48 channels"},
    {"GroupNorm", "group_norm_param { num_groups: 0 }", {{2, 4}}, "num_groups is 0"},
    {"GroupNorm", "", {{32}}, "no axis 1"},
    {"MatMul", "", {{2, 3}, {3}}, "two axes or more"},
    {"MatMul", "", {{2, 3}, {2, 3}}, "3 columns, and the second 2 rows"},
    {"MatMul", "", {{4, 2, 3}, {5, 3, 2}}, "broadcast"},
    {"Attention", "", {{2, 4}}, "batch x length x features"},
    {"Attention", "attention_param { num_heads: 3 }", {{2, 5, 4}}, "num_heads is 3"},
    {"Attention", "attention_param { num_heads: 0 }", {{2, 5, 4}}, "num_heads is 0"},
    {"Attention", "", {{2, 5, 4}, {2, 5, 6}}, "for 4 features"},
    {"Attention", "", {{2, 5, 4}, {3, 5, 4}}, "batch size"},
    {"Attention", "", {{2, 5, 4}, {2, 3, 4}, {2, 4, 4}}, "differ in length"},
});

}  // namespace
}  // namespace caffe
