#include "layers/forks/text/dense_block_layer.hpp"

#include <cfloat>

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/batch_norm.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/convolution.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/random.hpp"
#include "graph/ops/scattering/views.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

// The fork flips its filters, which Convolution does not.
graph::Value Convolved(graph::Value x, graph::Value filters) {
  const int64_t size = filters.size(2);
  const graph::Value flipped = graph::Reversed(graph::Reversed(filters, 2), 3);
  return graph::Conv(x, graph::Dense(flipped), graph::Value(),
                     {{size, size}, {1, 1}, {size / 2, size / 2}, {1, 1}});
}

// On a CPU the fork stores sums and their total weight. On a GPU it stores averages, beside 0.
graph::Value StoredAverage(const Lowering& g, int index) {
  const graph::Value total = g.weight(g.weight_count() - 1);
  const graph::Value is_zero =
      graph::Map(kernels::Elementwise(kernels::Elementwise::kStep, -FLT_MIN), -total);
  return graph::Reshape(g.weight(index), {g.weight(index).count()}) / (total + is_zero);
}

}  // namespace

template <typename Dtype>
void DenseBlockLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(bottom[0]->num_axes() == 4, "its bottom must be N x C x H x W, not {}.",
                 bottom[0]->dims());
  transitions_ = DenseTransitions(options(), bottom[0]->shape(1));
  vector<WeightSpec> weights(5 * transitions_.size() * transitions_[0].size());
  vector<int> statistics = {static_cast<int>(weights.size())};
  weights.push_back({{1}, ConstantFill(0)});
  for (const vector<DenseStage>& transition : transitions_) {
    for (const DenseStage& stage : transition) {
      const Shape each = {1, stage.inputs, 1, 1};
      weights[stage.filters] = {{stage.outputs, stage.inputs, stage.kernel, stage.kernel},
                                options().filter_filler()};
      weights[stage.factor] = {each, options().bn_scaler_filler()};
      weights[stage.bias] = {each, options().bn_bias_filler()};
      weights[stage.mean] = {each, ConstantFill(0)};
      weights[stage.variance] = {each, ConstantFill(1)};
      statistics.insert(statistics.end(), {stage.mean, stage.variance});
    }
  }
  this->DeclareWeights(weights);
  while (this->layer_param_.param().size() < static_cast<int>(weights.size())) {
    this->layer_param_.add_param();
  }
  for (const int index : statistics) {
    this->layer_param_.mutable_param(index)->set_lr_mult(0);
  }
}

template <typename Dtype>
double DenseBlockLayer<Dtype>::Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const {
  double products = 0;
  for (const vector<DenseStage>& transition : transitions_) {
    for (const DenseStage& stage : transition) {
      products += this->blobs_[stage.filters]->dims().count();
    }
  }
  return 2 * products * bottom[0]->dims().With(1, 1).count();
}

template <typename Dtype>
void DenseBlockLayer<Dtype>::Lower(Lowering& g) {
  graph::Value joined = g.bottom(0);
  const int64_t channels = transitions_[0][0].inputs;
  DOPPIO_REQUIRE(joined.rank() == 4 && joined.size(1) == channels,
                 "its bottom is {}, but its weights are for images of {} channels.", joined.shape(),
                 channels);
  const kernels::Elementwise relu(kernels::Elementwise::kRelu);
  for (const vector<DenseStage>& transition : transitions_) {
    graph::Value x = joined;
    for (const DenseStage& stage : transition) {
      x = Convolved(graph::Map(relu, Normalized(g, x, stage)), g.weight(stage.filters));
    }
    joined = graph::Concat({joined, Dropped(g, x)}, 1);
  }
  if (this->phase_ == TRAIN && joined.count() > 0) {
    // Averages beside a total of 1 are right for the fork on either device.
    g.set_weight(g.weight_count() - 1, graph::Full(joined, {1}, 1));
  }
  g.set_top(0, joined);
}

template <typename Dtype>
graph::Value DenseBlockLayer<Dtype>::Normalized(Lowering& g, graph::Value x,
                                                const DenseStage& stage) const {
  const graph::Moments stored = {StoredAverage(g, stage.mean), StoredAverage(g, stage.variance)};
  const graph::Moments moments = this->phase_ == TRAIN ? graph::ChannelMoments(x) : stored;
  if (this->phase_ == TRAIN && x.count() > 0) {
    const double share = options().moving_average_fraction();
    const double samples = x.shape().With(1, 1).count();
    const double unbias = samples > 1 ? samples / (samples - 1) : 1;
    g.set_weight(stage.mean, (1 - share) * stored.mean + share * moments.mean);
    g.set_weight(stage.variance, (1 - share) * stored.variance + share * unbias * moments.variance);
  }
  return graph::Standardize(x, moments, DenseStage::kEps) *
             graph::PerChannel(g.weight(stage.factor), x) +
         graph::PerChannel(g.weight(stage.bias), x);
}

template <typename Dtype>
graph::Value DenseBlockLayer<Dtype>::Dropped(Lowering& g, graph::Value x) const {
  if (this->phase_ != TRAIN || !options().use_dropout()) {
    return x;
  }
  const double ratio = options().dropout_amount();
  DOPPIO_REQUIRE(ratio >= 0 && ratio < 1,
                 "dropout_amount is {}, but must be at least 0 and below 1.",
                 options().dropout_amount());
  // The ranks of a run have one stream, and each takes its own part of the whole batch's mask.
  const graph::Value key = g.RandomKey([this, count = x.count()] {
    return this->random().Fork().Skipped(Caffe::solver_rank() * count);
  });
  return graph::Dropout(x, key, ratio, 1 / (1 - ratio));
}

DOPPIO_LAYER(DenseBlock, kTuned, LayerKind::kGathersStatistics);
DOPPIO_KIND_IF(DenseBlock, kPerItem, layer.phase() == TEST);

}  // namespace caffe
