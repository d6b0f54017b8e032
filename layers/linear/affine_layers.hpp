#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

inline namespace doppio {

// x * scale + bias, where either may be absent. The first that is present may come from a second
// bottom; otherwise they are weights. They match some axes of x, from `axis` on, and are broadcast
// along the rest.
template <typename Dtype>
class AffineLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 protected:
  struct Options {
    int axis;
    int num_axes;
    bool scales;
    bool shifts;
    const FillerParameter* scale_filler;  // Null for ones.
    const FillerParameter* bias_filler;
  };
  virtual Options options() const = 0;
};

}  // namespace doppio

template <typename Dtype>
class ScaleLayer : public AffineLayer<Dtype> {
 public:
  using AffineLayer<Dtype>::AffineLayer;
  const char* type() const override { return "Scale"; }

 protected:
  typename AffineLayer<Dtype>::Options options() const override;
};

template <typename Dtype>
class BiasLayer : public AffineLayer<Dtype> {
 public:
  using AffineLayer<Dtype>::AffineLayer;
  const char* type() const override { return "Bias"; }

 protected:
  typename AffineLayer<Dtype>::Options options() const override;
};

}  // namespace caffe
