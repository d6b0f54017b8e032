// ONNX's operators for models that carry a state of fixed size in place of all past keys.
#include <cmath>
#include <string>

#include "graph/ops/constant.hpp"
#include "graph/ops/convolution.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/scan/scan.hpp"
#include "layers/operators/attention/heads.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

// The state that an input gives, or zeros.
Value PastState(const Node& node, int input, const Shape& shape) {
  const Value state =
      node.has_input(input) ? node.real(input) : graph::Full(node.real(0), shape, 0);
  DOPPIO_REQUIRE(state.shape() == shape, "its past state is {}, but must be {}.", state.shape(),
                 shape);
  return state;
}

Values LowerCausalConvWithState(const Node& node) {
  const Value x = node.real(0);
  const Value weights = node.real(1);
  DOPPIO_REQUIRE(x.rank() == 3 && weights.rank() == 3 && weights.count() > 0 &&
                     weights.shape().Sub(0, 2) == (Shape{x.size(1), 1}),
                 "weights of {} do not fit an input of {}.", weights.shape(), x.shape());
  const Value bias = node.real_or_none(2);
  DOPPIO_REQUIRE(!bias.defined() || bias.shape() == Shape{x.size(1)},
                 "a bias of {} does not fit an input of {}.", bias.shape(), x.shape());
  const int64_t kept = weights.size(2) - 1;
  const Value all = graph::Concat({PastState(node, 3, x.shape().With(2, kept)), x}, 2);
  const kernels::ConvolutionGeometry geometry = {{kept + 1}, {1}, {0}, {1}, x.size(1)};
  Value y = x.count() > 0 ? graph::Conv(all, weights, bias, geometry) : x;
  if (node.Choice("activation", {"none", "silu", "swish"}) != "none") {
    y = graph::Map(kernels::Elementwise(kernels::Elementwise::kSwish, 1), y);
  }
  return {y, graph::Slice(all, 2, x.size(2), kept)};
}

// (N, heads, L, E) -> (L, N, heads, 1, E), so that a step sees a row for each head.
Value ByPosition(Value x) {
  return graph::Reshape(graph::Transpose(x, {2, 0, 1, 3}),
                        {x.size(2), x.size(0), x.size(1), 1, x.size(3)});
}

// The inverse.
Value ByHead(Value y) {
  return graph::Transpose(graph::Reshape(y, y.shape().Sub(0, 3).Append(y.size(4))), {1, 2, 0, 3});
}

// What the state is multiplied by at each position: a number for each head, or for each feature.
Value Decays(const Node& node, const Shape& keys) {
  const Value logs = SplitHeads(node, 4, "kv_num_heads");
  DOPPIO_REQUIRE(logs.shape() == keys || logs.shape() == keys.With(3, 1),
                 "a decay of {} does not fit keys of {}.", logs.shape(), keys);
  return ByPosition(graph::Map(kernels::Elementwise(kernels::Elementwise::kExp, 1), logs));
}

Value UpdateRates(const Node& node, const Shape& keys) {
  const Value rates = node.real(5);
  const Shape shape = {keys[0], keys[2], keys[1]};
  DOPPIO_REQUIRE(rates.shape() == shape || rates.shape() == shape.With(2, 1),
                 "beta is {}, but must be {}, or have 1 last.", rates.shape(), shape);
  return ByPosition(graph::Transpose(graph::Reshape(rates, rates.shape().Append(1)), {0, 2, 1, 3}));
}

Values LowerLinearAttention(const Node& node) {
  const Value queries = SplitHeads(node, 0, "q_num_heads");
  const Value keys = SplitHeads(node, 1, "kv_num_heads");
  const Value values = SplitHeads(node, 2, "kv_num_heads");
  const Shape shape = keys.shape();
  DOPPIO_REQUIRE(shape[1] > 0 && queries.size(1) % shape[1] == 0 &&
                     queries.shape().With(1, shape[1]) == shape &&
                     values.shape().With(3, shape[3]) == shape,
                 "queries of {}, keys of {} and values of {} do not fit each other.",
                 queries.shape(), shape, values.shape());
  const std::string rule = node.Choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  const bool gated = rule == "gated" || rule == "gated_delta";
  const bool delta = rule == "delta" || rule == "gated_delta";
  DOPPIO_REQUIRE(node.has_input(4) == gated && node.has_input(5) == delta,
                 "the rule {} takes {} decay and {} beta.", rule, gated ? "a" : "no",
                 delta ? "a" : "no");
  const double scale = node.Float("scale", 0);
  graph::ScanInputs all;
  all.states = {PastState(node, 3, {shape[0], shape[1], shape[3], values.size(3)})};
  all.sequences = {ByPosition((scale != 0 ? scale : 1 / std::sqrt(shape[3])) * queries),
                   ByPosition(keys), ByPosition(values)};
  if (gated) {
    all.sequences.push_back(Decays(node, shape));
  }
  if (delta) {
    all.sequences.push_back(UpdateRates(node, shape));
  }

  graph::Graph body;
  const graph::ScanInputs step = graph::AddStepInputs(all, &body);
  const Value q = step.sequences[0];
  const Value k = step.sequences[1];
  const Value v = step.sequences[2];
  const Value kept = gated ? step.states[0] * graph::Transpose(step.sequences[3]) : step.states[0];
  const Value written = delta ? step.sequences.back() * (v - graph::MatMul(k, kept)) : v;
  const Value state = kept + graph::Transpose(k) * written;
  const graph::ScanResults results =
      graph::Scan(all, step, {{state}, {GroupedQueryMatMul(q, state)}}, /*backwards=*/false);
  return {MergeHeadsLikeInput(node, ByHead(results.sequences[0])), results.states[0]};
}

const Registration kLinearAttention({
    {"CausalConvWithState", LowerCausalConvWithState, 4, {"activation"}},
    // chunk_size is a hint that changes no result.
    {"LinearAttention",
     LowerLinearAttention,
     6,
     {"chunk_size", "kv_num_heads", "q_num_heads", "scale", "update_rule"}},
});

}  // namespace
}  // namespace caffe::operators
