#include "layers/normalization/batch_norm_layer.hpp"

#include <algorithm>
#include <cfloat>

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/batch_norm.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

// NVCaffe before 0.16 listed the factor and the bias before the statistics. Statistics never learn,
// so the learning rates show which order a definition has. This gives it the present one.
void PutStatisticsFirst(LayerParameter* layer) {
  auto& specs = *layer->mutable_param();
  const auto learns = [](const ParamSpec& spec) { return spec.lr_mult() != 0; };
  const auto third = specs.begin() + std::min(specs.size(), 2);
  if (std::none_of(third, specs.end(), learns) &&
      (std::any_of(specs.begin(), third, learns) || specs.size() == 4)) {
    while (specs.size() < 5) {
      specs.Add();
    }
    std::rotate(specs.begin(), specs.begin() + 2, specs.end());
  }
}

// 1 where x, which is not negative, is 0; and 0 elsewhere.
graph::Value IsZero(graph::Value x) {
  return graph::Map(kernels::Elementwise(kernels::Elementwise::kStep, -FLT_MIN), -x);
}

}  // namespace

template <typename Dtype>
void BatchNormLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const BatchNormParameter& param = this->layer_param_.batch_norm_param();
  this->SetChannelsFrom(*bottom[0]);
  this->eps_ = param.eps();
  this->uses_batch_statistics_ =
      param.has_use_global_stats() ? !param.use_global_stats() : this->phase_ == TRAIN;
  const Shape each = {this->channels_};
  const FillerParameter zero = ConstantFill(0);
  vector<WeightSpec> weights = {{each, zero}, {each, zero}, {{1}, zero}};
  if (param.scale_bias() || param.has_scale_filler() || param.has_bias_filler() ||
      this->blobs_.size() == 5 || this->layer_param_.param_size() > 3) {
    PutStatisticsFirst(&this->layer_param_);
    weights.push_back({each, param.has_scale_filler() ? param.scale_filler() : ConstantFill(1)});
    weights.push_back({each, param.bias_filler()});
    this->factor_index_ = 3;
    // NVCaffe has this floor, and never measures the batch in testing.
    this->eps_ = std::max(param.eps(), 1e-5F);
    this->uses_batch_statistics_ = this->uses_batch_statistics_ && this->phase_ == TRAIN;
  }
  if (!param.add_eps_before_sqrt()) {
    DOPPIO_REQUIRE(!this->uses_batch_statistics_ && this->factor_index_ < 0 && param.eps() >= 0,
                   "add_eps_before_sqrt: false needs use_global_stats, three weights, and an eps "
                   "that is not negative.");
    this->eps_ = 0;  // RunningStatistics adds it.
  }
  this->DeclareWeights(weights);
  this->Freeze(0, 3);
}

template <typename Dtype>
graph::Moments BatchNormLayer<Dtype>::RunningStatistics(const Lowering& g) const {
  if (is_nvcaffe()) {
    return {g.weight(0), g.weight(1)};
  }
  // A total of 0 counts as 1. Caffe stores it only beside sums of 0, and NVCaffe beside averages.
  const graph::Value total = graph::Reshape(g.weight(2), {1});
  const graph::Value divisor = total + IsZero(total);
  const graph::Value variance = g.weight(1) / divisor;
  const BatchNormParameter& param = this->layer_param_.batch_norm_param();
  return {g.weight(0) / divisor, param.add_eps_before_sqrt()
                                     ? variance
                                     : graph::Pow(graph::Pow(variance, 0.5) + param.eps(), 2)};
}

template <typename Dtype>
void BatchNormLayer<Dtype>::Accumulate(Lowering& g, const graph::Moments& moments,
                                       int64_t samples) const {
  const double fraction = this->layer_param_.batch_norm_param().moving_average_fraction();
  const double unbias = samples > 1 ? static_cast<double>(samples) / (samples - 1) : 1;
  const graph::Value total = graph::Reshape(g.weight(2), {1});
  if (is_nvcaffe()) {
    // The averages start from the first batch, after which the third weight stays 1.
    const graph::Value keep = fraction * (-IsZero(total) + 1);
    const graph::Value take = -keep + 1;
    g.set_weight(0, keep * g.weight(0) + take * moments.mean);
    g.set_weight(1, keep * g.weight(1) + (unbias * take) * moments.variance);
    g.set_weight(2, keep * total + take);
    return;
  }
  const graph::RunningSums next =
      graph::NextRunningSums({g.weight(0), g.weight(1), total}, fraction, moments, unbias);
  g.set_weight(0, next.mean);
  g.set_weight(1, next.variance);
  g.set_weight(2, next.total);
}

DOPPIO_LAYER(BatchNorm, kInPlace | kTuned);
DOPPIO_KIND_IF(BatchNorm, kPerItem,
               layer.batch_norm_param().has_use_global_stats()
                   ? layer.batch_norm_param().use_global_stats()
                   : layer.phase() == TEST);
DOPPIO_KIND_IF(BatchNorm, kGathersStatistics, !layer.batch_norm_param().use_global_stats());

}  // namespace caffe
