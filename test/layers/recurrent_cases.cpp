#include "test/layers/cases.hpp"

namespace caffe {
namespace {

const char* const kThreeUnits = "recurrent_param { num_output: 3 }";
const char* const kThreeExposed = "recurrent_param { num_output: 3 expose_hidden: true }";

const bool kRecurrentCases = AddLayerCases({
    {"LSTM", "recurrent_param { num_output: 21 }", {Real({5, 3, 4}), Whole({5, 3}, 2)}},
    {"LSTM", kThreeUnits, {Real({4, 3, 2, 2}), Whole({4, 3}, 2), Real({3, 2, 3})}},
    {"LSTM", "recurrent_param { num_output: 1 }", {Real({3, 2}), Whole({3, 2}, 2)}},
    {"LSTMUnit", "", {Real({1, 6, 3}), Real({1, 6, 12}), Whole({1, 6}, 2)}, 2},
    {"RNN", "recurrent_param { num_output: 21 }", {Real({5, 3, 4}), Whole({5, 3}, 2)}},
    {"RNN", kThreeUnits, {Real({4, 3, 2, 2}), Whole({4, 3}, 2), Real({3})}},
});

const bool kRecurrentRefusals = AddRefusedCases({
    {"LSTM", "", {{4, 2, 3}, {4, 2}}, "num_output is 0"},
    {"LSTM", kThreeUnits, {{4}, {4}}, "steps x streams x ..., not 4"},
    {"LSTM", kThreeUnits, {{4, 2, 3}, {2, 4}}, "4 x 2, not 2 x 4"},
    {"LSTM", kThreeExposed, {{4, 2, 3}, {4, 2}, {1, 2, 3}}, "at least 4 bottoms", 3},
    {"LSTMUnit", "", {{1, 2, 3}, {1, 2, 9}, {1, 2}}, "not 1 x 2 x 3, 1 x 2 x 9 and 1 x 2", 2},
    {"RNN", kThreeUnits, {{4, 2, 3}, {4, 2}, {4, 3}}, "each of 2 streams, but is 4 x 3"},
    {"RNN", kThreeExposed, {{4, 2, 3}, {4, 2}, {2, 3}}, "must be 1 x 2 x 3, not 2 x 3", 2},
});

}  // namespace
}  // namespace caffe
