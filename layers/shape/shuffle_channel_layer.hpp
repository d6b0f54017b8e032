#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// Interleaves groups of channels: the first of each group, then the second of each, and so on.
template <typename Dtype>
class ShuffleChannelLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "ShuffleChannel"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  int64_t groups() const { return this->layer_param_.shuffle_channel_param().group(); }
  // The channels of one group, before the shuffle and after it.
  Tensor Together(const Tensor& x, int64_t group) const;
  Tensor Apart(const Tensor& y, int64_t group) const;
};

}  // namespace doppio
}  // namespace caffe
