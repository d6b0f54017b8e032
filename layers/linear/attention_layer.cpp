#include "layers/linear/attention_layer.hpp"

#include <cmath>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/sequence/attention.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

// With weights of 0, no gradient would ever reach either projection.
FillerParameter ProjectionFiller(const AttentionParameter& param) {
  FillerParameter xavier;
  xavier.set_type("xavier");
  return param.has_weight_filler() ? param.weight_filler() : xavier;
}

void RequireSequences(const Shape& shape) {
  DOPPIO_REQUIRE(shape.rank() == 3, "it takes batch x length x features, but a bottom is {}.",
                 shape);
}

void RequireMatchingSequences(const graph::Values& bottoms, int64_t features) {
  const Shape queries = bottoms[0].shape();
  for (const graph::Value bottom : bottoms) {
    const Shape shape = bottom.shape();
    RequireSequences(shape);
    DOPPIO_REQUIRE(shape[2] == features, "its weights are for {} features, but a bottom is {}.",
                   features, shape);
    DOPPIO_REQUIRE(shape[0] == queries[0], "its bottoms of {} and {} differ in their batch size.",
                   queries, shape);
  }
  DOPPIO_REQUIRE(bottoms.size() < 3 || bottoms[1].shape() == bottoms[2].shape(),
                 "its keys of {} and its values of {} differ in length.", bottoms[1].shape(),
                 bottoms[2].shape());
}

// The rows of the input projection, or of its bias, that each bottom uses. Each bottom gives one of
// the queries, keys and values, and the last gives all that are left.
graph::Values RowsForEachBottom(graph::Value all, int bottom_count) {
  if (bottom_count == 1 || !all.defined()) {
    return graph::Values(bottom_count, all);
  }
  vector<int64_t> rows(bottom_count, all.size(0) / 3);
  rows.back() *= 4 - bottom_count;
  return graph::Split(all, 0, rows);
}

// x: (batch, length, features), weights: (count x features, features)
// -> `count` views of (batch, heads, length, features of a head).
graph::Values ProjectToHeads(graph::Value x, graph::Value weights, graph::Value bias,
                             int64_t heads) {
  const int64_t count = weights.size(0) / x.size(2);
  const graph::Value projected =
      graph::Gemm(graph::Flatten(x, 2), weights, bias, /*transpose_weights=*/true);
  const graph::Value all =
      graph::Reshape(projected, {x.size(0), x.size(1), count * heads, x.size(2) / heads});
  graph::Values parts = graph::Split(all, 2, vector<int64_t>(count, heads));
  for (graph::Value& part : parts) {
    part = graph::Transpose(part, {0, 2, 1, 3});
  }
  return parts;
}

}  // namespace

template <typename Dtype>
void AttentionLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  RequireSequences(bottom[0]->dims());
  features_ = bottom[0]->dims()[2];
  const int64_t heads = options().num_heads();
  DOPPIO_REQUIRE(heads >= 1 && heads <= features_ && features_ % heads == 0,
                 "num_heads is {}, but must divide the {} features of its bottom of {}.", heads,
                 features_, bottom[0]->dims());
  vector<WeightSpec> weights;
  for (const int64_t rows : {Shape{3, features_}.count(), features_}) {
    weights.push_back({{rows, features_}, ProjectionFiller(options())});
    if (options().bias_term()) {
      weights.push_back({{rows}, options().bias_filler()});
    }
  }
  this->DeclareWeights(weights);
}

template <typename Dtype>
double AttentionLayer<Dtype>::Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const {
  const double queries = bottom[0]->dims()[1];
  const double keys = bottom.back()->dims()[1];
  return 4.0 * bottom[0]->dims()[0] * features_ * ((queries + keys) * features_ + queries * keys);
}

template <typename Dtype>
void AttentionLayer<Dtype>::Lower(Lowering& g) {
  RequireMatchingSequences(g.bottoms(), features_);
  const bool biased = options().bias_term();
  const int64_t heads = options().num_heads();
  const graph::Values weights = RowsForEachBottom(g.weight(0), g.bottom_count());
  const graph::Values biases =
      RowsForEachBottom(biased ? g.weight(1) : graph::Value(), g.bottom_count());
  graph::Values qkv;
  for (int i = 0; i < g.bottom_count(); ++i) {
    const graph::Values parts = ProjectToHeads(g.bottom(i), weights[i], biases[i], heads);
    qkv.insert(qkv.end(), parts.begin(), parts.end());
  }
  const double scale = std::sqrt(1.0 * heads / features_);
  const graph::Value by_head = graph::Attention(qkv[0], qkv[1], qkv[2], scale, options().causal());
  const graph::Value joined = graph::Flatten(graph::Transpose(by_head, {0, 2, 1, 3}), 2);
  const graph::Value y =
      graph::Gemm(joined, g.weight(biased ? 2 : 1), biased ? g.weight(3) : graph::Value(),
                  /*transpose_weights=*/true);
  g.set_top(0, graph::Reshape(y, g.bottom(0).shape()));
}

DOPPIO_LAYER(Attention, kTuned);

}  // namespace caffe
