#pragma once

#include "layers/forks/face/margin_layer.hpp"

namespace caffe {
inline namespace doppio {

// Applies AM-Softmax's margin. Its bottoms are scores and labels. In training it adds a bias to the
// score of the true class, unless the result would be 0 or less. An optional second top holds the
// bias.
template <typename Dtype>
class LabelSpecificAddLayer : public MarginLayer<Dtype> {
 public:
  using MarginLayer<Dtype>::MarginLayer;

  const char* type() const override { return "LabelSpecificAdd"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 protected:
  int64_t first_pass() const override { return options().iteration(); }

 private:
  const LabelSpecificAddParameter& options() const {
    return this->layer_param_.label_specific_add_param();
  }
  double BiasAfter(int64_t passes) const;
};

}  // namespace doppio
}  // namespace caffe
