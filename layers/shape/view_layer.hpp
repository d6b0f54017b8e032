#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// Gives `top` the elements of `bottom`, such that no reader can tell the two apart: a fraction that
// was written through a pointer into a blob of integers stays a fraction.
template <typename Dtype>
void ShowIn(const Context& context, const Blob<Dtype>& bottom, Blob<Dtype>* top);

// Shows its bottom's elements, in row-major order, under the shape that Reshape gives its top.
// It copies them only if they lie in another order.
template <typename Dtype>
class ViewLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    ShowIn(this->context(), *bottom[0], top[0]);
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    if (propagate_down[0]) {
      bottom[0]->set_diff(this->context().Reshaped(top[0]->diff_tensor(), bottom[0]->dims()));
    }
  }
};

}  // namespace doppio
}  // namespace caffe
