#pragma once

#include "framework/fusion.hpp"
#include "kernels/batch_norm.hpp"

namespace caffe {

// Gives each channel mean 0 and variance 1, by the batch's statistics or by stored ones.
// Its weights never learn. They are running sums of the means and of the unbiased variances, and
// the running weight that both are divided by.
template <typename Dtype>
class BatchNormLayer : public Layer<Dtype>, public TrainsEpilogue<Dtype>, public ActsAsAffine {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "BatchNorm"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  bool AcceptsEpilogue() const override { return has_channel_axis_; }
  void ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                    const kernels::Epilogue& epilogue) override;
  kernels::EpilogueGradients BackwardFused(const Blobs<Dtype>& top,
                                           const vector<bool>& propagate_down,
                                           const Blobs<Dtype>& bottom,
                                           const kernels::Epilogue& epilogue) override;

  bool IsChannelAffine() const override { return use_global_stats_; }
  kernels::ChannelAffine channel_affine() const override;
  void AddAffineGradient(const kernels::ChannelAffine& gradient) override {}

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    ForwardFused(bottom, top, kernels::Epilogue());
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  // With a channel axis, which a bottom of one axis lacks.
  Tensor WithChannels(const Tensor& x) const;
  kernels::Standardization StandardizationBy(const kernels::Moments& moments) const;
  kernels::Moments StoredMoments() const;
  void Accumulate(const kernels::Moments& moments, int64_t samples);

  bool use_global_stats_ = false;
  bool has_channel_axis_ = false;
  int64_t channels_ = 0;
};

}  // namespace caffe
