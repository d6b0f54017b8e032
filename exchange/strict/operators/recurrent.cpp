// An LSTM layer for each direction. Sequences are (steps, batch, ...).
#include <algorithm>
#include <functional>

#include "base/check.hpp"
#include "exchange/axes.hpp"
#include "exchange/strict/compose/arithmetic.hpp"
#include "exchange/strict/compose/permuting.hpp"
#include "exchange/strict/compose/rearranging.hpp"
#include "exchange/strict/operators/node.hpp"

namespace caffe::strict {
namespace {

enum LstmInput { kWeights = 1, kRecurrence, kBiases, kLengths, kFirstH, kFirstC, kPeepholes };

void RequirePlainLstm(const Node& node, int64_t steps) {
  DOPPIO_REQUIRE(node.Int("input_forget", 0) == 0 && !node.has_input(kPeepholes),
                 "the LSTM layer has no peepholes, and no input_forget.");
  for (const int64_t length : node.InputInts(kLengths)) {
    DOPPIO_REQUIRE(length == steps, "every sequence must have all {} steps, not {}.", steps,
                   length);
  }
  for (const int state : {kFirstH, kFirstC}) {
    DOPPIO_REQUIRE(!node.has_input(state) || IsAllZeros(node.input(state)),
                   "its state must start from zeros.");
  }
}

// ONNX's rows are those of the input, output and forget gates, then of the candidate. The layer has
// the forget gate before the output gate.
Tensor InLayersOrder(NetBuilder& net, const Tensor& rows) {
  const OperandList gates = Pieces(net, Operand(rows), 1, Integers(4, rows.size(1) / 4));
  return Joined(net, {gates[0], gates[2], gates[1], gates[3]}, 1).constant;
}

// ONNX has one bias for the input and one for the state.
Tensor SummedBiases(const Node& node, int direction, int64_t rows) {
  std::vector<float> biases(2 * rows);
  if (node.has_input(kBiases)) {
    biases = node.constant(kBiases).Slice(0, direction, 1).ToVector<float>();
  }
  std::transform(biases.begin(), biases.begin() + rows, biases.begin() + rows, biases.begin(),
                 std::plus<>());
  biases.resize(rows);
  return Tensor::FromVector({1, rows}, biases);
}

// 0 at the first step and 1 after it. It is made from x, so as to have its batch size.
Operand ContinuationMarkers(NetBuilder& net, const Operand& x) {
  const Tensor markers = Tensor::Full({x.shape[0], 1}, ElementType::kFloat32, 1);
  markers.Slice(0, 0, 1).Fill(0);
  return BroadcastLike(net, Operand(markers), net.Add("Reduction", {x}, "axis: 2"));
}

Operand Backwards(NetBuilder& net, const Operand& x) {
  const Integers steps = Positions(0, x.shape[0]);
  const Tensor order = Tensor::FromVector({x.shape[0]}, Integers(steps.rbegin(), steps.rend()));
  return net.Add("BatchReindex", {x, Operand(order)});
}

Operand AddLstm(const Node& node, NetBuilder& net, const OperandList& bottoms, int direction,
                int64_t units) {
  const auto own = [&](int input) { return node.constant(input).Slice(0, direction, 1); };
  return net.Add("LSTM", bottoms,
                 fmt::format("num_output: {} weight_filler {{ type: 'xavier' }}", units),
                 {InLayersOrder(net, own(kWeights)),
                  InLayersOrder(net, SummedBiases(node, direction, 4 * units)),
                  InLayersOrder(net, own(kRecurrence))});
}

// h of every step, and the last h.
OperandList ConvertLstm(const Node& node, NetBuilder& net) {
  const bool batch_first = node.Int("layout", 0) != 0;
  const Shape to_steps_first = batch_first ? Shape{1, 0, 2} : Shape{0, 1, 2};
  const Operand x = Permuted(net, node.x(), to_steps_first);
  const int64_t steps = x.shape[0];
  RequirePlainLstm(node, steps);
  const std::string way = node.Choice("direction", {"forward", "reverse", "bidirectional"});
  const int directions = way == "bidirectional" ? 2 : 1;
  const int64_t units = node.constant(kRecurrence).size(2);

  const Operand markers = ContinuationMarkers(net, x);
  OperandList sequences;
  OperandList lasts;
  for (int direction = 0; direction < directions; ++direction) {
    const bool reverse = way == "reverse" || direction == 1;
    const Operand h =
        AddLstm(node, net, {reverse ? Backwards(net, x) : x, markers}, direction, units);
    sequences.push_back(reverse ? Backwards(net, h) : h);
    lasts.push_back(Piece(net, h, 0, steps - 1, 1));
  }
  const Operand last = Permuted(net, Joined(net, lasts, 0), to_steps_first);
  if (directions == 1 && !batch_first) {
    return {Reshaped(net, sequences[0], {steps, 1, x.shape[1], units}), last};
  }
  const Operand apart =
      Reshaped(net, Joined(net, sequences, 2), {steps, x.shape[1], directions, units});
  return {Permuted(net, apart, batch_first ? Shape{1, 0, 2, 3} : Shape{0, 2, 1, 3}), last};
}

const ConverterRegistration kRecurrent = {
    {"LSTM", {ConvertLstm, {"direction", "hidden_size", "input_forget", "layout"}}}};

}  // namespace
}  // namespace caffe::strict
