#pragma once

#include "layers/shape/view_layer.hpp"

namespace caffe {
inline namespace doppio {

// Removes axes of size 1.
template <typename Dtype>
class SqueezeLayer : public ViewLayer<Dtype> {
 public:
  using ViewLayer<Dtype>::ViewLayer;

  const char* type() const override { return "Squeeze"; }
  void Lower(Lowering& g) override;
};

// Inserts axes of size 1.
template <typename Dtype>
class ExpandDimsNDLayer : public ViewLayer<Dtype> {
 public:
  using ViewLayer<Dtype>::ViewLayer;

  const char* type() const override { return "ExpandDimsND"; }
  void Lower(Lowering& g) override;
};

// The axes of `input` that a Squeeze layer removes, in ascending order.
Shape SqueezedAxes(const SqueezeParameter& param, const Shape& input);
// The axes of its top that an ExpandDimsND layer adds to a bottom of that rank.
Shape AddedAxes(const ExpandDimsNDParameter& param, int rank);

}  // namespace doppio
}  // namespace caffe
