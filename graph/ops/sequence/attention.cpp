#include "graph/ops/sequence/attention.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/sequence/softmax.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/attention.hpp"
#include "kernels/batched_matmul.hpp"
#include "kernels/softmax.hpp"

namespace caffe::graph {
namespace {

// Takes scaled queries. Its second output is the attention weights.
class AttentionOp final : public Operation {
 public:
  explicit AttentionOp(bool causal) : causal_(causal) {}

  const char* name() const override { return "Attention"; }
  std::string attributes() const override { return causal_ ? "scale=1 is_causal=1" : "scale=1"; }
  Types Infer(const Values& x) const override {
    const Shape queries = x[kQueries].shape();
    const Shape keys = x[kKeys].shape();
    const Shape values = x[kValues].shape();
    DOPPIO_REQUIRE(queries.rank() == 4 && keys.rank() == 4 && values.rank() == 4 &&
                       keys == queries.With(2, keys[2]) && values == keys.With(3, values[3]),
                   "queries of {}, keys of {} and values of {} do not fit each other.", queries,
                   keys, values);
    const ElementType element = x[kQueries].element();
    return {{queries.With(3, values[3]), element}, {queries.With(kKeyAxis, keys[2]), element}};
  }
  Tensors Run(const Call& x) const override {
    const Context& context = x.context();
    const Tensor weights = Weights(context, x[kQueries], x[kKeys]);
    const Tensor y = kernels::BatchedMatMul(context, weights, x[kValues]);
    return {context.Plain(y.SwapAxes(1, 2)).SwapAxes(1, 2), weights};
  }
  Values Gradient(const Backprop& node) const override {
    const Value weights = node.y[1];
    const Value dy = node.dy[0];
    const Value d_weights = MatMul(dy, Transpose(node.x[kValues]));
    const Value d_scores = SoftmaxGradient(weights, d_weights, kKeyAxis);
    return {MatMul(d_scores, node.x[kKeys]), MatMul(Transpose(d_scores), node.x[kQueries]),
            MatMul(Transpose(weights), dy)};
  }
  // The scores.
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return Type{x[kQueries].shape.With(kKeyAxis, x[kKeys].shape[2]), x[kQueries].element}.bytes();
  }

 private:
  enum Input { kQueries, kKeys, kValues };
  static constexpr int kKeyAxis = 3;

  Tensor Weights(const Context& context, const Tensor& queries, const Tensor& keys) const {
    const Tensor scores = kernels::BatchedMatMul(context, queries, keys.Transposed());
    return causal_ ? kernels::CausalSoftmax(context, scores)
                   : kernels::Softmax(context, scores, kKeyAxis);
  }

  bool causal_;
};

}  // namespace

Value Attention(Value queries, Value keys, Value values, double scale, bool causal) {
  return Apply<AttentionOp>({scale * queries, keys, values}, causal);
}

}  // namespace caffe::graph
