#include "layers/loss/loss_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {

template <typename Dtype>
void LossLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  if (this->layer_param_.loss_weight().empty()) {
    for (size_t i = 0; i < top.size(); ++i) {
      this->layer_param_.add_loss_weight(i == 0 ? 1 : 0);
    }
  }
}

template <typename Dtype>
void LossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  CheckBatchSizes(bottom[0]->dims(), bottom[1]->dims());
  top[0]->Resize({});
}

template <typename Dtype>
Dtype LossLayer<Dtype>::GetNormalizer(LossParameter::NormalizationMode mode, int outer_num,
                                      int inner_num, int valid_count) const {
  if (mode == LossParameter::VALID && valid_count != -1) {
    return std::max(valid_count, 1);
  }
  return FixedDivisor(this->layer_param_.loss_param(), mode, outer_num, inner_num);
}

template <typename Dtype>
void LossLayer<Dtype>::CheckBatchSizes(const Shape& first, const Shape& second) {
  DOPPIO_REQUIRE(first[first.Axis(0)] == second[second.Axis(0)],
                 "its first two bottoms must have one batch size, but they are {} and {}.", first,
                 second);
}

template <typename Dtype>
void LossLayer<Dtype>::RefuseTargetGradients(Lowering& g) const {
  for (int i = 0; i < g.bottom_count(); ++i) {
    if (!AllowForceBackward(i)) {
      g.RefuseGradient(
          i,
          fmt::format("its bottom number {} comes from a layer that learns, but has no gradient. "
                      "Give one propagate_down for each bottom, with false for that one.",
                      i + 1));
    }
  }
}

DOPPIO_INSTANTIATE(LossLayer);

}  // namespace caffe
