#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// Broadcasts its bottom against `shape`, as NumPy broadcasts two arrays: 3 x 1 against 2 x 1 x 4
// gives 2 x 3 x 4. It copies nothing.
template <typename Dtype>
class ExpandLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Expand"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
};

}  // namespace doppio
}  // namespace caffe
