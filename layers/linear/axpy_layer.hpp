#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// a * x + y for its bottoms a, x and y, as in SENet. The factor, usually (N, C) or (N, C, 1, 1),
// is repeated over the axes that it lacks.
template <typename Dtype>
class AxpyLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Axpy"; }
  int ExactNumBottomBlobs() const override { return 3; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  Shape factor_shape_;  // With as many axes as x.
};

}  // namespace doppio
}  // namespace caffe
