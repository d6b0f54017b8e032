#include "layers/linear/attention_layer.hpp"

#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/attention.hpp"
#include "kernels/batched_matmul.hpp"
#include "kernels/softmax.hpp"

namespace caffe {
namespace {

// What Attention keeps for its backward pass. The queries are scaled.
enum AttentionValue { kQueries, kKeys, kValues, kShares, kMixture };

constexpr int kKeyAxis = 3;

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
void AttentionLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape queries = bottom[0]->dims();
  for (const Blob<Dtype>* blob : bottom) {
    const Shape& shape = blob->dims();
    RequireSequences(shape);
    DOPPIO_REQUIRE(shape[2] == features_, "its weights are for {} features, but a bottom is {}.",
                   features_, shape);
    DOPPIO_REQUIRE(shape[0] == queries[0], "its bottoms of {} and {} differ in their batch size.",
                   queries, shape);
  }
  DOPPIO_REQUIRE(bottom.size() < 3 || bottom[1]->dims() == bottom[2]->dims(),
                 "its keys of {} and its values of {} differ in length.", bottom[1]->dims(),
                 bottom[2]->dims());
  top[0]->Resize(queries);
}

template <typename Dtype>
double AttentionLayer<Dtype>::Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const {
  const double queries = bottom[0]->dims()[1];
  const double keys = bottom.back()->dims()[1];
  return 4.0 * bottom[0]->dims()[0] * features_ * ((queries + keys) * features_ + queries * keys);
}

template <typename Dtype>
void AttentionLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  vector<Tensor> kept;
  for (int i = 0, count = bottom.size(); i < count; ++i) {
    const Tensor projected =
        Project(InputProjection(i, count), Positions(bottom[i]->data_tensor()));
    const vector<Tensor> parts = SplitHeads(projected, bottom[i]->dims());
    kept.insert(kept.end(), parts.begin(), parts.end());
  }
  kept[kQueries] = kernels::Scaled(context, kept[kQueries], ScoreScale());
  const Tensor scores = kernels::BatchedMatMul(context, kept[kQueries], kept[kKeys].Transposed());
  kept.push_back(options().causal() ? kernels::CausalSoftmax(context, scores)
                                    : kernels::Softmax(context, scores, kKeyAxis));
  kept.push_back(MergeHeads({kernels::BatchedMatMul(context, kept[kShares], kept[kValues])}));
  top[0]->set_data(context.Reshaped(Project(OutputProjection(), kept[kMixture]), top[0]->dims()));
  this->Save(std::move(kept));
}

template <typename Dtype>
void AttentionLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                         const vector<bool>& propagate_down,
                                         const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const auto times = [&](const Tensor& a, const Tensor& b) {
    return kernels::BatchedMatMul(context, a, b);
  };
  const Tensor dy = Positions(top[0]->diff_tensor());
  AddProjectionGradients(OutputProjection().weight, {this->saved(kMixture)}, {dy});
  const Tensor d_mixture =
      SplitHeads(kernels::MatMul(context, dy, Matrix(OutputProjection())), top[0]->dims())[0];
  const Tensor& shares = this->saved(kShares);
  const Tensor d_scores = kernels::SoftmaxGradient(
      context, shares, times(d_mixture, this->saved(kValues).Transposed()), kKeyAxis);
  const vector<Tensor> d_parts = {
      kernels::Scaled(context, times(d_scores, this->saved(kKeys)), ScoreScale()),
      times(d_scores.Transposed(), this->saved(kQueries)), times(shares.Transposed(), d_mixture)};

  vector<Tensor> inputs;
  vector<Tensor> d_projected;
  for (int i = 0, count = bottom.size(); i < count; ++i) {
    const Projection projection = InputProjection(i, count);
    const auto first = d_parts.begin() + i;
    inputs.push_back(Positions(bottom[i]->data_tensor()));
    d_projected.push_back(MergeHeads({first, first + projection.rows / features_}));
    if (propagate_down[i]) {
      const Tensor dx = kernels::MatMul(context, d_projected[i], Matrix(projection));
      bottom[i]->set_diff(context.Reshaped(dx, bottom[i]->dims()));
    }
  }
  AddProjectionGradients(0, inputs, d_projected);
}

template <typename Dtype>
double AttentionLayer<Dtype>::ScoreScale() const {
  return std::sqrt(1.0 * options().num_heads() / features_);
}

template <typename Dtype>
typename AttentionLayer<Dtype>::Projection AttentionLayer<Dtype>::InputProjection(
    int index, int bottom_count) const {
  return {0, index * features_, (index == bottom_count - 1 ? 3 - index : 1) * features_};
}

template <typename Dtype>
Tensor AttentionLayer<Dtype>::Matrix(const Projection& projection) const {
  return this->weight(projection.weight).Slice(0, projection.first_row, projection.rows);
}

template <typename Dtype>
Tensor AttentionLayer<Dtype>::Project(const Projection& projection, const Tensor& x) const {
  Tensor y = kernels::MatMul(this->context(), x, Matrix(projection).Transposed());
  if (!options().bias_term()) {
    return y;
  }
  const Tensor bias = this->weight(projection.weight + 1);
  return kernels::Add(this->context(), y, bias.Slice(0, projection.first_row, projection.rows));
}

template <typename Dtype>
void AttentionLayer<Dtype>::AddProjectionGradients(int weight, const vector<Tensor>& x,
                                                   const vector<Tensor>& dy) {
  const Context& context = this->context();
  const auto add = [&](int index, const auto& gradient) {
    if (this->param_propagate_down(index)) {
      vector<Tensor> parts;
      for (size_t i = 0; i < x.size(); ++i) {
        parts.push_back(gradient(i));
      }
      this->AddWeightGradient(index, kernels::Concatenate(context, parts, 0));
    }
  };
  add(weight, [&](size_t i) { return kernels::MatMul(context, dy[i].Transposed(), x[i]); });
  if (options().bias_term()) {
    add(weight + 1, [&](size_t i) { return kernels::SumTo(context, dy[i], {dy[i].size(1)}); });
  }
}

template <typename Dtype>
Tensor AttentionLayer<Dtype>::Positions(const Tensor& sequences) const {
  return this->context().Reshaped(sequences, {sequences.shape().count(0, 2), features_});
}

template <typename Dtype>
vector<Tensor> AttentionLayer<Dtype>::SplitHeads(const Tensor& x, const Shape& sequences) const {
  const int64_t heads = options().num_heads();
  const int64_t width = features_ / heads;
  const Tensor all =
      this->context().Reshaped(x, {sequences[0], sequences[1], x.size(1) / width, width});
  vector<Tensor> parts;
  for (int64_t first = 0; first < all.size(2); first += heads) {
    parts.push_back(all.Slice(2, first, heads).SwapAxes(1, 2));
  }
  return parts;
}

template <typename Dtype>
Tensor AttentionLayer<Dtype>::MergeHeads(vector<Tensor> parts) const {
  for (Tensor& part : parts) {
    part = part.SwapAxes(1, 2);
  }
  const Tensor all = kernels::Concatenate(this->context(), parts, 2);
  return this->context().Reshaped(all, {all.shape().count(0, 2), all.shape().count(2)});
}

DOPPIO_LAYER(Attention, kTuned);

}  // namespace caffe
