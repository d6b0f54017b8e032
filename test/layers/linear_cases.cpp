#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kLinearCases = AddLayerCases({
    {"Bias", "", {Real({2, 3, 4, 2})}},
    {"Bias", "bias_param { axis: 0 num_axes: -1 }", {Real({2, 3, 4})}},
    {"Bias", "bias_param { axis: 2 }", {Real({2, 3, 4, 2}), Real({4, 2})}},
    {"Eltwise",
     "eltwise_param { coeff: [2, 1, -0.5] }",
     {Real({2, 3, 4}), Real({2, 3, 4}), Real({2, 3, 4})}},
    {"Eltwise",
     "eltwise_param { operation: PROD }",
     {Real({2, 3, 4}), Real({2, 3, 4}), Real({2, 3, 4})}},
    {"Eltwise",
     "eltwise_param { operation: MAX }",
     {Real({2, 3, 4}), Real({2, 3, 4}), Real({2, 3, 4})}},
    {"Eltwise",
     "eltwise_param { coeff: [2, 1, -0.5] broadcast: true }",
     {Real({2, 3, 4, 2}), Real({3, 1, 1}), Real({})}},
    {"Eltwise",
     "eltwise_param { operation: PROD broadcast: true }",
     {Real({2, 3, 4, 2}), Real({2, 3, 1, 1}), Real({2})}},
    {"Eltwise",
     "eltwise_param { operation: MAX broadcast: true }",
     {Real({2, 3, 4, 2}), Real({4, 1}), Real({1, 3, 1, 2})}},
    {"Eltwise", "", {Real({2, 3, 4, 2}), Real({2, 3, 1, 1})}},
    {"InnerProduct", "inner_product_param { num_output: 7 }", {Real({3, 2, 3, 4})}},
    {"InnerProduct", "inner_product_param { num_output: 1 }", {Real({1, 5})}},
    {"InnerProduct",
     "inner_product_param { num_output: 3 axis: 2 transpose: true }",
     {Real({2, 3, 4})}},
    {"Scale", "scale_param { bias_term: true }", {Real({2, 19, 4, 2})}},
    {"Scale", "scale_param { num_axes: 0 }", {Real({2, 3, 4})}},
    {"Scale", "scale_param { axis: 0 bias_term: true }", {Real({2, 3, 4, 2}), Real({2, 3})}},
    {"Embed", "embed_param { input_dim: 4 num_output: 3 }", {Whole({3, 2, 2}, 4)}},
    {"Embed", "embed_param { input_dim: 4 num_output: 3 bias_term: false }", {Whole({}, 4)}},
    {"Parameter", "parameter_param { shape { dim: [2, 3] } }", {}},
    {"Reduction", "", {Real({2, 3, 4})}},
    {"Reduction", "reduction_param { operation: MEAN axis: 2 coeff: 2 }", {Real({2, 3, 4, 2})}},
    {"Reduction", "reduction_param { operation: ASUM axis: -1 }", {Real({2, 3, 4, 2})}},
    {"Reduction", "reduction_param { operation: SUMSQ axis: 1 coeff: -3 }", {Real({2, 3, 4})}},
});

const bool kLinearRefusals = AddRefusedCases({
    {"Bias", "bias_param { num_axes: 3 }", {{2, 3, 4}}, "num_axes is 3"},
    {"Eltwise", "", {{2, 3}, {3, 2}}, "number 2: the shapes 2 x 3 and 3 x 2 do not broadcast"},
    {"Eltwise",
     "",
     {{2, 3}, {2, 3, 1, 1}},
     "2 x 3 and 2 x 3 x 1 x 1 differ in their number of axes"},
    {"Eltwise", "", {{2, 3}, {2, 3}, {3}}, "set `broadcast: true`"},
    {"Eltwise", "eltwise_param { coeff: 1 }", {{2}, {2}}, "1 coeff for 2 bottoms"},
    {"InnerProduct", "", {{2, 3}}, "num_output is 0"},
    {"InnerProduct", "inner_product_param { num_output: 1 axis: 2 }", {{2, 3}}, "no axis 2"},
    {"Scale", "", {{2, 3, 4}, {4}}, "4 does not match its bottom of 2 x 3 x 4"},
    {"Embed", "embed_param { num_output: 3 }", {{4}}, "input_dim is 0"},
    {"Parameter", "parameter_param { shape { dim: -2 } }", {}, "-2"},
    {"Reduction", "reduction_param { axis: 2 }", {{2, 3}}, "axis 2"},
});

}  // namespace
}  // namespace caffe
