#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const bool kShapeCases = AddLayerCases({
    {"Concat", "", {Real({2, 3, 2, 2}), Real({2, 1, 2, 2}), Real({2, 2, 2, 2})}},
    {"Concat", "concat_param { concat_dim: 0 }", {Real({2, 3, 4}), Real({1, 3, 4})}},
    {"Split", "", {Real({2, 3, 4})}, 3},
    {"ArgMax", "argmax_param { top_k: 2 out_max_val: true }", {Real({2, 3, 4})}},
    {"ArgMax", "argmax_param { axis: -2 top_k: 2 }", {Real({2, 3, 4, 2})}},
    {"BatchReindex", "", {Real({4, 3, 2}), Whole({7}, 4)}},
    {"Crop", "crop_param { offset: 1 }", {Real({2, 3, 5, 4}), Real({1, 1, 3, 2})}},
    {"Crop", "crop_param { axis: -3 offset: [1, 0, 2] }", {Real({2, 3, 5, 4}), Real({2, 2, 4, 2})}},
    {"Filter", "", {Real({8, 3, 2}), Real({8}), Whole({8, 1}, 2)}, 2},
    {"Flatten", "", {Real({2, 3, 4, 2})}},
    {"Flatten", "flatten_param { axis: 0 end_axis: -2 }", {Real({2, 3, 4, 2})}},
    {"Reshape", "reshape_param { shape { dim: [0, -1, 2] } }", {Real({2, 3, 4, 2})}},
    {"Reshape", "reshape_param { shape {} }", {Real({1, 1})}},
    {"Silence", "", {Real({2, 3}), Real({4})}, 0},
    {"Slice", "", {Real({2, 6, 2, 2})}, 3},
    {"Slice", "slice_param { axis: -1 slice_point: [1, 3] }", {Real({2, 3, 6})}, 3},
    {"Slice", "slice_param { slice_dim: 0 }", {Real({4, 3, 2})}, 2},
    {"Expand", "expand_param { shape { dim: [2, 1, 4, 3] } }", {Real({3, 1, 3})}},
    {"Expand", "expand_param { shape { dim: [1, 4] } }", {Real({2, 3, 2, 1})}},
    {"Expand", "expand_param { shape { dim: [2, 2] } }", {Real({})}},
    {"Tile", "tile_param { tiles: 3 }", {Real({2, 3, 2, 2})}},
    {"Tile", "tile_param { axis: -1 tiles: 1 }", {Real({2, 3, 2})}},
});

const bool kShapeRefusals = AddRefusedCases({
    {"Concat", "", {{2, 3, 4}, {2, 3, 5}}, "the first is 2 x 3 x 4 and number 2 is 2 x 3 x 5"},
    {"ArgMax", "argmax_param { top_k: 0 }", {{2, 3}}, "top_k is 0"},
    {"ArgMax", "argmax_param { axis: 1 top_k: 4 }", {{2, 3, 5}}, "from 1 to the 3 elements"},
    {"BatchReindex", "", {{2, 3}, {2, 1}}, "indices on one axis"},
    {"Crop", "", {{2, 3, 4, 4}, {2, 3}}, "fewer axes"},
    {"Crop", "crop_param { offset: 2 }", {{2, 3, 4}, {2, 3, 3}}, "cannot crop 3 from offset 2"},
    {"Crop", "crop_param { offset: [0, 0] }", {{2, 3, 4}, {2, 3, 3}}, "offset has 2 values"},
    {"Filter", "", {{4, 3}, {4, 2}}, "one number for each item"},
    {"Filter", "", {{4, 3}, {5}}, "its selector has 5 items"},
    {"Filter", "", {{4, 3}, {4}}, "one top for each bottom but the selector", 2},
    {"Flatten", "flatten_param { axis: 2 end_axis: 0 }", {{2, 3, 4}}, "end_axis 0 comes before"},
    {"Reshape", "reshape_param { shape { dim: [5, -1] } }", {{2, 3}}, "the shape (5, -1)"},
    {"Reshape", "reshape_param { shape { dim: [-1, -1] } }", {{2, 3}}, "except for one -1"},
    {"Reshape", "reshape_param { shape { dim: [0, 0, 0] } }", {{2, 3}}, "no axis there to copy"},
    {"Reshape", "reshape_param { axis: -4 }", {{2, 3}}, "axis is -4"},
    {"Reshape", "reshape_param { axis: 1 num_axes: 2 }", {{2, 3}}, "num_axes is 2"},
    {"Slice", "", {{2, 5}}, "an axis of 5 does not divide among 2 tops", 2},
    {"Slice", "slice_param { slice_point: [1, 2] }", {{2, 5}}, "1 of slice_point, not 2", 2},
    {"Slice", "slice_param { slice_point: [3, 2] }", {{2, 5}}, "slice_point is (3, 2)", 3},
    {"Slice", "slice_param { slice_point: 6 }", {{2, 5}}, "slice_point is (6)", 2},
    {"Slice", "slice_param { axis: 1 slice_dim: 1 }", {{2, 4}}, "both axis and slice_dim", 2},
    {"Expand", "", {{2, 3}}, "it has no shape"},
    {"Expand", "expand_param { shape { dim: 2 } }", {{2, 3}}, "2 x 3 and 2 do not broadcast"},
    {"Expand", "expand_param { shape { dim: -1 } }", {{2, 1}}, "negative size"},
    {"Tile", "", {{2, 3}}, "tiles is 0"},
});

}  // namespace
}  // namespace caffe
