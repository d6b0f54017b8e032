#pragma once

#include "layers/forks/face/margin_layer.hpp"

namespace caffe {
inline namespace doppio {

// SphereFace's scores, from items and their labels: an InnerProduct with no bias whose weights for
// each class have length 1, and in which the angle to the true class counts up to four times. A
// second top is lambda. Its gradients are the fork's: the weights get those of a plain
// InnerProduct, and the margin's two coefficients in the items' gradient are scaled to a length
// of 1.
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
