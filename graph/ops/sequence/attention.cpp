#include "graph/ops/sequence/attention.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/sequence/attention_ops.hpp"
#include "graph/ops/sequence/softmax.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/attention/attend.hpp"

namespace caffe::graph {
namespace {

class MaskedSoftmaxOp final : public Operation {
 public:
  const char* name() const override { return "MaskedSoftmax"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[0].rank() >= 1, "cannot take the softmax of a scalar.");
    return {x[0].type()};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::MaskedSoftmax(x.context(), x[0], /*causal=*/false)};
  }
  Values Gradient(const Backprop& node) const override {
    return {SoftmaxGradient(node.y[0], node.dy[0], -1)};
  }
};

// (N, heads, L, S). Throws unless the inputs fit each other.
Shape AttentionScoresShape(const Shape& queries, const Shape& keys, const Shape& values) {
  DOPPIO_REQUIRE(queries.rank() == 4 && keys.rank() == 4 && values.rank() == 4 &&
                     keys[3] == queries[3] && keys.Sub(1, 3) == values.Sub(1, 3),
                 "queries of {}, keys of {} and values of {} do not fit each other.", queries, keys,
                 values);
  DOPPIO_REQUIRE(keys[1] == queries[1] || (keys[1] > 0 && queries[1] % keys[1] == 0),
                 "the {} heads of the keys do not divide the {} of the queries.", keys[1],
                 queries[1]);
  int64_t batch = 1;
  for (const int64_t size : {queries[0], keys[0], values[0]}) {
    DOPPIO_REQUIRE(size == 1 || batch == 1 || size == batch,
                   "queries of {}, keys of {} and values of {} differ in their batch size.",
                   queries, keys, values);
    batch = size == 1 ? batch : size;
  }
  return {batch, queries[1], queries[2], keys[2]};
}

// As numbers to add, with four axes. Throws unless it fits the scores.
Value MaskForScores(Value mask, const Type& scores) {
  bool fits = mask.rank() <= 4;
  const Shape shape = Shape::Filled(fits ? 4 - mask.rank() : 0, 1).Append(mask.shape());
  for (int axis = 0; fits && axis < 4; ++axis) {
    const int64_t size = scores.shape[axis];
    fits = shape[axis] == 1 || shape[axis] == size || (axis == 0 && size == 1);
  }
  DOPPIO_REQUIRE(fits, "a mask of {} does not broadcast to scores of {}.", mask.shape(),
                 scores.shape);
  const bool is_bool = mask.element() == ElementType::kBool;
  const Value terms = is_bool ? AdditiveMask(mask, scores.element) : Cast(mask, scores.element);
  return Expand(terms, shape);
}

}  // namespace

Value Attention(Value queries, Value keys, Value values, const AttentionOptions& options) {
  const double ratio = options.dropout_ratio;
  DOPPIO_REQUIRE(ratio >= 0 && ratio < 1,
                 "dropout_ratio is {:g}, but must be at least 0 and below 1.", ratio);
  DOPPIO_REQUIRE(ratio == 0 || options.random_key.defined(), "dropout needs a random key.");
  const Shape scores = AttentionScoresShape(queries.shape(), keys.shape(), values.shape());
  const Value mask =
      options.mask.defined() ? MaskForScores(options.mask, {scores, queries.element()}) : Value();
  const int64_t batch = mask.defined() && scores[0] == 1 ? mask.size(0) : scores[0];
  const auto batched = [&](Value x) { return Expand(x, x.shape().With(0, batch)); };
  return Apply<AttentionOp>(
      {batched(queries), batched(keys), batched(values), mask, options.random_key},
      kernels::AttentionSettings{options.scale, options.causal, ratio});
}

Value AdditiveMask(Value seen, ElementType element) {
  using kernels::Elementwise;
  const Value ones = Map(Elementwise(Elementwise::kStep), Cast(seen, element));
  return StopGradient(Map(Elementwise(Elementwise::kLog, 1, 0, 1), ones));
}

Value MaskedSoftmax(Value scores) { return Apply<MaskedSoftmaxOp>({scores}); }

}  // namespace caffe::graph
