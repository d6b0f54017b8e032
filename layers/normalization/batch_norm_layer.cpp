#include "layers/normalization/batch_norm_layer.hpp"

#include <algorithm>
#include <cfloat>

#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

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

}  // namespace

template <typename Dtype>
void BatchNormLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const BatchNormParameter& param = this->layer_param_.batch_norm_param();
  this->NoteChannels(*bottom[0]);
  this->eps_ = param.eps();
  this->measures_batch_ =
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
    this->measures_batch_ = this->measures_batch_ && this->phase_ == TRAIN;
  }
  this->DeclareWeights(weights);
  this->Freeze(0, 3);
}

template <typename Dtype>
kernels::Moments BatchNormLayer<Dtype>::StoredMoments() const {
  if (is_nvcaffe()) {
    return {this->weight(0), this->weight(1)};
  }
  const Context& context = this->context();
  using kernels::Elementwise;
  // A total of 0 counts as 1. Caffe stores it only beside sums of 0, and NVCaffe beside averages.
  const Tensor total = this->Flat(2);
  const Tensor is_zero = kernels::Map(context, Elementwise(Elementwise::kStep, -FLT_MIN),
                                      kernels::Scaled(context, total, -1));
  const Tensor divisor = kernels::Add(context, total, is_zero);
  return {kernels::Divide(context, this->weight(0), divisor),
          kernels::Divide(context, this->weight(1), divisor)};
}

template <typename Dtype>
void BatchNormLayer<Dtype>::Accumulate(const kernels::Moments& moments, int64_t samples) {
  const Context& context = this->context();
  const double fraction = this->layer_param_.batch_norm_param().moving_average_fraction();
  const double unbias = samples > 1 ? static_cast<double>(samples) / (samples - 1) : 1;
  const Tensor one = context.Full({1}, moments.mean.type(), 1);
  if (is_nvcaffe()) {
    // The averages start from the first batch, after which the third weight stays 1.
    const double keep = this->weight(2).Item() == 0 ? 0 : fraction;
    this->Blend(0, keep, 1 - keep, moments.mean);
    this->Blend(1, keep, (1 - keep) * unbias, moments.variance);
    this->Blend(2, keep, 1 - keep, one);
    return;
  }
  const Tensor total = this->Flat(2);
  const Tensor next = kernels::WeightedSum(context, fraction, total, 1, one);
  this->Store(0, kernels::NextRunningSum(context, this->Flat(0), total, next, 1, moments.mean));
  this->Store(
      1, kernels::NextRunningSum(context, this->Flat(1), total, next, unbias, moments.variance));
  this->Store(2, next);
}

DOPPIO_LAYER(BatchNorm, kInPlace | kTuned);

}  // namespace caffe
