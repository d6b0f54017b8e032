#include "layers/normalization/batch_norm_layer.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {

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
      this->blobs_.size() == 5) {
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
  // total / total^2 is one over the total, and with a floor under the square, 0 for a total of 0.
  const Tensor total = this->Flat(2);
  const Tensor square =
      kernels::Map(context, kernels::Elementwise(kernels::Elementwise::kClip, FLT_MIN, HUGE_VAL),
                   kernels::Multiply(context, total, total));
  const Tensor share = kernels::Divide(context, total, square);
  return {kernels::Multiply(context, this->weight(0), share),
          kernels::Multiply(context, this->weight(1), share)};
}

template <typename Dtype>
void BatchNormLayer<Dtype>::Accumulate(const kernels::Moments& moments, int64_t samples) {
  double keep = this->layer_param_.batch_norm_param().moving_average_fraction();
  double add = 1;
  if (is_nvcaffe()) {
    // The averages start from the first batch, after which the third weight stays 1.
    keep = this->weight(2).Item() == 0 ? 0 : keep;
    add = 1 - keep;
  }
  const double unbias = samples > 1 ? static_cast<double>(samples) / (samples - 1) : 1;
  this->Blend(0, keep, add, moments.mean);
  this->Blend(1, keep, add * unbias, moments.variance);
  this->Blend(2, keep, add, this->context().Full({1}, moments.mean.type(), 1));
}

DOPPIO_LAYER(BatchNorm, kInPlace | kTuned);

}  // namespace caffe
