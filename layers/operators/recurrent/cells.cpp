// RNN, GRU and LSTM: the formulas of one step.
#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/scattering/views.hpp"
#include "graph/ops/sequence/recurrence.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/recurrent/directions.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

using graph::ScanInputs;
using graph::ScanResults;

constexpr int kInitialH = 5;
constexpr int kInitialC = 6;
constexpr int kPeepholes = 7;

// h R^T.
Value Recur(Value h, Value r) { return graph::Gemm(h, r, Value(), /*transpose_weights=*/true); }

Values EqualParts(Value x, int axis, int count) {
  return graph::Split(x, axis, Integers(count, x.size(axis) / count));
}

// The direction's activation number `index`, of an argument that is held within `clip`.
Value Gate(const Node& node, const Direction& direction, int index, Value x) {
  if (node.has("clip")) {
    const double bound = node.Float("clip", 0);
    DOPPIO_REQUIRE(bound > 0, "its clip is {}, but must be positive.", bound);
    x = graph::Clip(x, -bound, bound);
  }
  return direction.activations[index].apply(x);
}

Value BothBiases(const Direction& direction) {
  return graph::AddIfDefined(direction.w_bias, direction.r_bias);
}

ScanResults RnnCell(const Node& node, const Direction& direction) {
  const Value projected = ProjectInputs(direction, BothBiases(direction));
  return RunSteps(direction, projected, {direction.r}, [&](const ScanInputs& step) {
    return Values{
        Gate(node, direction, 0, step.sequences[0] + Recur(step.states[0], step.shared[0]))};
  });
}

// The gates are update, reset and candidate.
ScanResults GruCell(const Node& node, const Direction& direction) {
  const int64_t units = direction.r.size(1);
  const Integers gates_and_candidate = {2 * units, units};
  const bool resets_product = node.Flag("linear_before_reset");
  Values shared = graph::Split(direction.r, 0, gates_and_candidate);
  if (resets_product) {
    const Value bias = direction.r_bias;
    shared = {direction.r, bias.defined() ? bias : graph::Full(direction.r, {3 * units}, 0)};
  }
  const Value projected =
      ProjectInputs(direction, resets_product ? direction.w_bias : BothBiases(direction));
  return RunSteps(direction, projected, shared, [&](const ScanInputs& step) {
    const Value h = step.states[0];
    const Values own = graph::Split(step.sequences[0], 1, gates_and_candidate);
    const Value product = Recur(h, step.shared[0]);
    const Values carried = resets_product
                               ? graph::Split(product + step.shared[1], 1, gates_and_candidate)
                               : Values{product};
    const Values gates = EqualParts(Gate(node, direction, 0, own[0] + carried[0]), 1, 2);
    const Value reset =
        resets_product ? gates[1] * carried[1] : Recur(gates[1] * h, step.shared[1]);
    const Value candidate = Gate(node, direction, 1, own[1] + reset);
    return Values{(-gates[0] + 1) * candidate + gates[0] * h};
  });
}

// graph::LstmSequence passes no gradient to its first states or from its last, and has no options.
bool FitsTunedLstm(const Node& node, const Direction& direction) {
  const auto is_fixed = [&](int input) {
    return !node.has_input(input) || node.IsKnownFromShapes(node.input(input));
  };
  const std::vector<Activation>& f = direction.activations;
  return f[0].name == "Sigmoid" && f[1].name == "Tanh" && f[2].name == "Tanh" &&
         !node.has("clip") && !node.Flag("input_forget") && !node.has_input(kPeepholes) &&
         !direction.running.defined() && direction.x.count() > 0 && is_fixed(kInitialH) &&
         is_fixed(kInitialC) && node.output_count() < 3;
}

// It gives no last c.
ScanResults TunedLstm(Direction direction) {
  // From ONNX's order of the gates to Caffe's.
  const auto reordered = [](Value rows) {
    const Values gates = EqualParts(rows, 0, 4);
    return graph::Concat({gates[0], gates[2], gates[1], gates[3]}, 0);
  };
  const auto in_order = [&](Value x) {
    return direction.backwards ? graph::Every(x, 0, x.size(0) - 1, -1, x.size(0)) : x;
  };
  direction.x = in_order(direction.x);
  direction.w = reordered(direction.w);
  const Value bias = BothBiases(direction);
  const Value projected = ProjectInputs(direction, bias.defined() ? reordered(bias) : bias);
  const Value goes_on = graph::Full(projected, projected.shape().Sub(0, 2), 1);
  const Value rows = graph::LstmSequence({graph::Flatten(projected, 2), reordered(direction.r),
                                          goes_on, direction.states})
                         .outputs;
  const int64_t batch = projected.size(1);
  return {{graph::Slice(rows, 0, rows.size(0) - batch, batch)},
          {in_order(graph::Reshape(rows, projected.shape().With(2, rows.size(1))))}};
}

// The gates are input, output, forget and candidate. The first three may have peepholes.
ScanResults LstmCell(const Node& node, const Direction& direction) {
  if (FitsTunedLstm(node, direction)) {
    return TunedLstm(direction);
  }
  Values shared = {direction.r};
  if (node.has_input(kPeepholes)) {
    const Shape shape = {node.input(1).size(0), 3 * direction.r.size(1)};
    DOPPIO_REQUIRE(node.input(kPeepholes).shape() == shape, "its P is {}, but must be {}.",
                   node.input(kPeepholes).shape(), shape);
    const Values own = EqualParts(graph::Slice(node.real(kPeepholes), 0, direction.index, 1), 1, 3);
    shared.insert(shared.end(), own.begin(), own.end());
  }
  const Value projected = ProjectInputs(direction, BothBiases(direction));
  return RunSteps(direction, projected, shared, [&](const ScanInputs& step) {
    const Values sums = EqualParts(step.sequences[0] + Recur(step.states[0], step.shared[0]), 1, 4);
    const auto gate = [&](int index, Value seen) {
      const bool peeps = step.shared.size() > 1;
      return Gate(node, direction, 0,
                  peeps ? sums[index] + step.shared[1 + index] * seen : sums[index]);
    };
    const Value c_before = step.states[1];
    const Value input = gate(0, c_before);
    const Value forget = node.Flag("input_forget") ? -input + 1 : gate(2, c_before);
    const Value candidate = Gate(node, direction, 1, sums[3]);
    const Value c = forget * c_before + input * candidate;
    const Value output = gate(1, c);
    return Values{output * direction.activations[2].apply(c), c};
  });
}

Values LowerRnn(const Node& node) { return LowerRecurrent(node, RnnCell, 1, 1, {"Tanh"}); }

Values LowerGru(const Node& node) {
  return LowerRecurrent(node, GruCell, 3, 1, {"Sigmoid", "Tanh"});
}

Values LowerLstm(const Node& node) {
  return LowerRecurrent(node, LstmCell, 4, 2, {"Sigmoid", "Tanh", "Tanh"});
}

std::vector<std::string> RecurrentAttributes(std::vector<std::string> own) {
  own.insert(own.end(), {"activation_alpha", "activation_beta", "activations", "clip", "direction",
                         "hidden_size", "layout"});
  return own;
}

const Registration kCells({
    {"GRU", LowerGru, 6, RecurrentAttributes({"linear_before_reset"})},
    {"LSTM", LowerLstm, 8, RecurrentAttributes({"input_forget"})},
    {"RNN", LowerRnn, 6, RecurrentAttributes({})},
});

}  // namespace
}  // namespace caffe::operators
