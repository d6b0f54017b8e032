#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Divides each pixel's vector of channels, or each whole sample, by its norm. SSD's version then
// multiplies by a learned scale: one number, or one for each channel. With `normalize_param` it is
// the version of the face recognition forks, which has no weights, always normalizes each pixel,
// and outputs at least four axes. An optional second top holds the norms.
template <typename Dtype>
class NormalizeLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Normalize"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return 2; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

  // The settings, from the options of either fork.
  struct Norm {
    bool across_spatial;
    bool l1;     // The sum of magnitudes, rather than the root of the sum of squares.
    double eps;  // Added to that sum.
  };
  Norm norm() const;

 private:
  const NormalizeParameter& options() const { return this->layer_param_.norm_param(); }
  const UnitNormParameter& face_options() const { return this->layer_param_.normalize_param(); }
};

}  // namespace doppio
}  // namespace caffe
