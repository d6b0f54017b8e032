#pragma once

#include "framework/layer.hpp"

namespace caffe {

// One step of an LSTM, with no weights. Bottoms: c, (1, N, H); the gates' arguments, (1, N, 4 H);
// cont, (1, N). Tops: the next c, and h.
template <typename Dtype>
class LSTMUnitLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "LSTMUnit"; }
  int ExactNumBottomBlobs() const override { return 3; }
  int ExactNumTopBlobs() const override { return 2; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index != 2; }
  Reads backward_reads() const override { return Reads::kInputs; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
};

}  // namespace caffe
