#pragma once

#include "framework/fusion.hpp"
#include "kernels/batch_norm.hpp"

namespace caffe {
inline namespace doppio {

// Batch normalization, then perhaps a learned factor and bias. Caffe and its forks compute the
// same, and differ in what they store, which a subclass's LayerSetUp says.
template <typename Dtype>
class BaseBatchNormLayer : public Layer<Dtype>, public TrainsEpilogue<Dtype>, public ActsAsAffine {
 public:
  using Layer<Dtype>::Layer;

  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  bool AcceptsEpilogue() const override { return has_channel_axis_; }
  void ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                    const kernels::Epilogue& epilogue) override;
  kernels::EpilogueGradients BackwardFused(const Blobs<Dtype>& top,
                                           const vector<bool>& propagate_down,
                                           const Blobs<Dtype>& bottom,
                                           const kernels::Epilogue& epilogue) override;

  bool IsChannelAffine() const override { return !measures_batch_; }
  kernels::ChannelAffine channel_affine() const override;
  void AddAffineGradient(const kernels::ChannelAffine& gradient) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    ForwardFused(bottom, top, kernels::Epilogue());
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

  // The statistics that are used when the batch is not measured.
  virtual kernels::Moments StoredMoments() const = 0;
  // Takes in those of a batch, with `samples` values in each channel.
  virtual void Accumulate(const kernels::Moments& moments, int64_t samples) = 0;

  void NoteChannels(const Blob<Dtype>& bottom);
  // Keeps the solver from changing the weights in [first, last).
  void Freeze(int first, int last);
  // A weight, on one axis.
  Tensor Flat(int index) const;
  // Overwrites a weight with as many values.
  void Store(int index, const Tensor& values);
  // weight = keep * weight + add * term.
  void Blend(int index, double keep, double add, const Tensor& term);

  int64_t channels_ = 0;
  bool measures_batch_ = false;
  double eps_ = 0;
  int factor_index_ = -1;  // Of the learned factor among the weights, with the bias next; or -1.

 private:
  // With a channel axis, which a bottom of one axis lacks.
  Tensor WithChannels(const Tensor& x) const;
  kernels::Standardization StandardizationBy(const kernels::Moments& moments) const;
  kernels::ChannelAffine Learned() const;
  // The learned map, then `epilogue`.
  kernels::Epilogue AfterLearned(kernels::Epilogue epilogue) const;
  void AddLearnedGradient(const kernels::ChannelAffine& gradient);

  bool has_channel_axis_ = false;
};

}  // namespace doppio
}  // namespace caffe
