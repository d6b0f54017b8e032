#pragma once

#include "framework/layer.hpp"
#include "kernels/lrn.hpp"

namespace caffe {

// Local response normalisation: divides each element of (N, C, H, W) by (k + alpha * m) ^ beta,
// where m is the mean square of its neighbours: in the channels around it, or in a square of its
// own channel.
template <typename Dtype>
class LRNLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "LRN"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  bool across_channels() const {
    return this->layer_param_.lrn_param().norm_region() == LRNParameter::ACROSS_CHANNELS;
  }

  kernels::LrnWindow window_ = {};
};

}  // namespace caffe
