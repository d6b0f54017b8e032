#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kShapeCases = AddLayerCases({
    {"Concat", "", {Real({2, 3, 2, 2}), Real({2, 1, 2, 2}), Real({2, 2, 2, 2})}},
    {"Concat", "concat_param { concat_dim: 0 }", {Real({2, 3, 4}), Real({1, 3, 4})}},
    {"Split", "", {Real({2, 3, 4})}, 3},
});

const bool kShapeRefusals = AddRefusedCases({
    {"Concat", "", {{2, 3, 4}, {2, 3, 5}}, "the first is 2 x 3 x 4 and number 2 is 2 x 3 x 5"},
});

}  // namespace
}  // namespace caffe
