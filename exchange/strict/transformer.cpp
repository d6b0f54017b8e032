#include "exchange/strict/transformer.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "exchange/attention_terms.hpp"
#include "exchange/axes.hpp"
#include "exchange/compose/arithmetic.hpp"
#include "exchange/compose/rearranging.hpp"
#include "exchange/strict/moving.hpp"

namespace caffe::strict {
namespace {

using compose::NetBuilder;
using compose::Operand;

// x, with a new axis of size 1.
Operand WithAxisAt(NetBuilder& net, const Operand& x, int axis) {
  return Reshaped(net, x, x.shape.Sub(0, axis).Append(1).Append(x.shape.Sub(axis)));
}

// The sums of a * b along one axis. It takes the memory of all the terms.
Operand SummedProduct(NetBuilder& net, const Operand& a, const Operand& b, int axis_from_end) {
  const Operand terms = Product(net, a, b);
  return Reduced(net, compose::Reduction::kSum, terms, {terms.shape.Axis(axis_from_end)});
}

// With the scale and the shift of a norm, which line up with y from `axis` on.
Operand WithNormWeights(const Original& old, NetBuilder& net, const Operand& y, int axis) {
  const auto& weights = old.layer.blobs();
  if (weights.empty()) {
    return y;
  }
  const std::string options =
      fmt::format("axis: {} num_axes: {} bias_term: true", axis, weights[0]->num_axes());
  return net.Add("Scale", {y}, options, {weights[0]->data_tensor(), weights[1]->data_tensor()});
}

}  // namespace

// The values on the way are (batch, queries, keys, heads, features of a head).
Operand RewriteAttention(Original& old, NetBuilder& net) {
  const AttentionParameter& param = old.param.attention_param();
  const auto projections = AttentionProjections(old.layer);
  const int64_t features = old.x().shape[2];
  const int64_t heads = param.num_heads();
  const auto projected = [&](const Operand& x, size_t index) {
    const std::string options =
        fmt::format("num_output: {} axis: 2 bias_term: {}", features, param.bias_term());
    return net.Add("InnerProduct", {x}, options, projections[index]);
  };
  const auto split = [&](size_t index) {
    const Operand y = projected(old.bottoms[std::min(index, old.bottoms.size() - 1)], index);
    const Operand by_head = Reshaped(net, y, y.shape.With(2, heads).Append(features / heads));
    return WithAxisAt(net, by_head, index == 0 ? 2 : 1);
  };
  const Operand queries = split(0);
  Operand scores = SummedProduct(net, queries, split(1), -1);
  scores = Powered(net, scores, std::sqrt(1.0 * heads / features), 0);
  if (param.causal()) {
    const Tensor mask = CausalMask(scores.shape[1], scores.shape[2]);
    scores = Sum(net, scores, Operand(mask.Reshape(Shape(mask.shape()).Append({1, 1}))));
  }
  const Operand shares = net.Add("Softmax", {scores}, "axis: 2");
  return projected(Reshaped(net, SummedProduct(net, shares, split(2), -3), old.tops[0]), 3);
}

// (1 + tanh(u)) / 2 is sigmoid(2 u).
Operand RewriteGelu(Original& old, NetBuilder& net) {
  DOPPIO_REQUIRE(old.param.gelu_param().approximate(),
                 "Caffe 1.0 has no error function. With gelu_param {{ approximate: true }}, which "
                 "differs by less than 0.0005, it has an equivalent. Add that to the prototxt, "
                 "which a plain import writes, and then use export --strict_caffe.");
  const Operand& x = old.x();
  const float gain = 2 * std::sqrt(2 / M_PI);
  const Operand slope = Powered(net, Powered(net, x, 1, 0, 2), gain * 0.044715F, gain);
  return Product(net, x, net.Add("Sigmoid", {Product(net, x, slope)}));
}

Operand RewriteGroupNorm(Original& old, NetBuilder& net) {
  const GroupNormParameter& param = old.param.group_norm_param();
  const Shape& shape = old.x().shape;
  const int64_t groups = param.num_groups();
  const Operand rows = Reshaped(net, old.x(), {shape[0], groups, shape.count(1) / groups});
  const Operand y = Reshaped(net, Standardized(net, rows, {2}, param.eps()), shape);
  return WithNormWeights(old, net, y, 1);
}

Operand RewriteLayerNorm(Original& old, NetBuilder& net) {
  const LayerNormParameter& param = old.param.layer_norm_param();
  const Operand& x = old.x();
  const int axis = x.shape.Axis(param.axis());
  const Operand y = Standardized(net, x, AxesBetween(axis, x.rank()), param.eps());
  return WithNormWeights(old, net, y, axis);
}

Operand RewriteMatMul(Original& old, NetBuilder& net) {
  const auto factor = [&](const Operand& x, bool transposed) {
    return transposed ? SwappedBlocks(net, x, x.rank() - 2, x.rank() - 1, x.rank()) : x;
  };
  const Operand a = factor(old.bottoms[0], old.param.matmul_param().transpose_a());
  const Operand b = factor(old.bottoms[1], old.param.matmul_param().transpose_b());
  const Operand left = WithAxisAt(net, a, a.rank());
  const Operand right = WithAxisAt(net, b, b.rank() - 2);
  return Reshaped(net, SummedProduct(net, left, right, -2), old.tops[0]);
}

}  // namespace caffe::strict
