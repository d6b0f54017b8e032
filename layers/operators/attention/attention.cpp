// ONNX's Attention. It is one fused operation, unless the scores are capped or asked for.
#include "graph/ops/sequence/attention.hpp"

#include <cmath>
#include <numeric>

#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "layers/operators/attention/heads.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

enum AttentionInput { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kKeyCounts };

// The keys or the values, after those of the past.
Value WithPast(const Node& node, int input, int past_input) {
  const Value latest = SplitHeads(node, input, "kv_num_heads");
  if (!node.has_input(past_input)) {
    return latest;
  }
  const Value past = node.real(past_input);
  DOPPIO_REQUIRE(past.rank() == 4 && past.shape().With(2, 0) == latest.shape().With(2, 0),
                 "a past of {} cannot go on with {}.", past.shape(), latest.shape());
  return graph::Concat({past, latest}, 2);
}

// Real numbers that count up from `first`.
Value CountingFrom(const Node& node, int64_t first, const Shape& shape) {
  const Tensor numbers = Tensor::Empty(shape, ElementType::kFloat64);
  double* const data = numbers.data<double>();
  std::iota(data, data + numbers.count(), static_cast<double>(first));
  return node.Constant(numbers.To(node.real_type()));
}

// The mask under which a query sees as many of the first keys as `counts` says.
Value FirstKeysMask(const Node& node, Value counts, int64_t keys) {
  return graph::AdditiveMask(counts - CountingFrom(node, 0, {keys}), node.real_type());
}

Value CausalMask(const Node& node, int64_t queries, int64_t keys, int64_t past) {
  return FirstKeysMask(node, CountingFrom(node, past + 1, {queries, 1}), keys);
}

// The sum of the masks that the inputs give, if there are any. Keys that a mask is too short for
// are hidden, but a last axis of 1 is broadcast.
Value GivenMask(const Node& node, int64_t keys) {
  Value mask;
  if (node.has_input(kMask)) {
    const bool is_bool = node.input(kMask).element() == ElementType::kBool;
    mask = is_bool ? graph::AdditiveMask(node.input(kMask), node.real_type()) : node.real(kMask);
    if (const int last = mask.rank() - 1;
        last >= 0 && mask.size(last) != 1 && mask.size(last) < keys) {
      const Shape rest = mask.shape().With(last, keys - mask.size(last));
      mask = graph::Concat({mask, graph::Full(mask, rest, -HUGE_VAL)}, last);
    }
  }
  if (!node.has_input(kKeyCounts)) {
    return mask;
  }
  const Value counts = node.real(kKeyCounts);
  DOPPIO_REQUIRE(counts.rank() == 1, "nonpad_kv_seqlen is {}, but must have one axis.",
                 counts.shape());
  const Value by_item = graph::Reshape(counts, {counts.count(), 1, 1, 1});
  return graph::AddIfDefined(mask, FirstKeysMask(node, by_item, keys));
}

// The scores at each stage that qk_matmul_output_mode numbers. The last are the attention weights.
Values StagesOfScores(const Node& node, Value queries, Value keys,
                      const graph::AttentionOptions& options) {
  const Value scores = GroupedQueryMatMul(options.scale * queries, graph::Transpose(keys));
  const double cap = node.Float("softcap", 0);
  const kernels::Elementwise tanh(kernels::Elementwise::kTanh);
  const Value capped = cap != 0 ? cap * graph::Map(tanh, (1 / cap) * scores) : scores;
  const Value causal =
      options.causal ? CausalMask(node, queries.size(2), keys.size(2), 0) : Value();
  const Value masked = graph::AddIfDefined(capped, graph::AddIfDefined(options.mask, causal));
  return {scores, capped, masked, graph::MaskedSoftmax(masked)};
}

Values LowerAttention(const Node& node) {
  const int64_t stage = node.Int("qk_matmul_output_mode", 0);
  DOPPIO_REQUIRE(stage >= 0 && stage <= 3, "qk_matmul_output_mode is {}, but must be from 0 to 3.",
                 stage);
  DOPPIO_REQUIRE(node.Float("softcap", 0) >= 0, "softcap is {}, but must not be negative.",
                 node.Float("softcap", 0));
  RequireRealType(node, "softmax_precision");
  DOPPIO_REQUIRE(node.has_input(kPastKeys) == node.has_input(kPastValues),
                 "it needs both past_key and past_value, or neither.");
  const Value queries = SplitHeads(node, kQueries, "q_num_heads");
  const Value keys = WithPast(node, kKeys, kPastKeys);
  const Value values = WithPast(node, kValues, kPastValues);
  const int64_t past = node.has_input(kPastKeys) ? node.input(kPastKeys).size(2) : 0;

  graph::AttentionOptions options;
  options.scale = node.has("scale") ? node.Float("scale", 1) : 1 / std::sqrt(queries.size(3));
  options.causal = node.Flag("is_causal") && past == 0;
  options.mask = GivenMask(node, keys.size(2));
  if (node.Flag("is_causal") && past > 0) {
    options.mask =
        graph::AddIfDefined(options.mask, CausalMask(node, queries.size(2), keys.size(2), past));
  }
  // This checks the shapes for the stages too.
  const Value fused = graph::Attention(queries, keys, values, options);
  const bool is_capped = node.Float("softcap", 0) != 0;
  if (!is_capped && node.output_count() <= 3) {
    return {MergeHeadsLikeInput(node, fused), keys, values};
  }
  const Value batched = graph::Expand(queries, queries.shape().With(0, fused.size(0)));
  const Values stages = StagesOfScores(node, batched, keys, options);
  const Value y = is_capped ? GroupedQueryMatMul(stages.back(), values) : fused;
  return {MergeHeadsLikeInput(node, y), keys, values, stages[stage]};
}

const Registration kAttention({
    {"Attention",
     LowerAttention,
     7,
     {"is_causal", "kv_num_heads", "q_num_heads", "qk_matmul_output_mode", "scale", "softcap",
      "softmax_precision"}},
});

}  // namespace
}  // namespace caffe::operators
