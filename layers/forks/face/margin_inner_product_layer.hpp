#pragma once

#include "layers/forks/face/margin_layer.hpp"

namespace caffe {
inline namespace doppio {

// Computes SphereFace's class scores from features and labels. It is an InnerProduct with no bias,
// where each class's weights are normalized to unit length, and the angle to the true class is
// multiplied by a margin of up to 4. An optional second top holds lambda. The gradients follow the
// fork rather than the true derivative: the weights get the gradient of a plain InnerProduct, and
// in the margin's gradient for the features x, a * weights + b * x, the pair (a, b) is normalized
// to unit length.
template <typename Dtype>
class MarginInnerProductLayer : public MarginLayer<Dtype> {
 public:
  using MarginLayer<Dtype>::MarginLayer;

  const char* type() const override { return "MarginInnerProduct"; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override {
    return 2.0 * bottom[0]->dims().count() * options().num_output();
  }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 protected:
  int64_t first_pass() const override { return options().iteration(); }

 private:
  const MarginInnerProductParameter& options() const {
    return this->layer_param_.margin_inner_product_param();
  }
};

}  // namespace doppio
}  // namespace caffe
