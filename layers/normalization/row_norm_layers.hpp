// The layers that normalize each sample of a batch by its own statistics.
#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Views its bottom as (samples, channels, ...), and normalizes groups of each sample's channels.
template <typename Dtype>
class RowNormLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 protected:
  struct Grouping {
    Shape view;     // (samples, channels, ...).
    Shape weights;  // With one number for each channel.
    int64_t groups;
    float eps;
    bool affine;
  };
  // Throws if the options do not fit such a bottom.
  virtual Grouping GroupingOf(const Shape& bottom) const = 0;
};

// Normalizes each sample to mean 0 and variance 1 over its last axes. Weights: a scale and a shift,
// each in the shape of those axes.
template <typename Dtype>
class LayerNormLayer : public RowNormLayer<Dtype> {
 public:
  using RowNormLayer<Dtype>::RowNormLayer;
  const char* type() const override { return "LayerNorm"; }

 protected:
  typename RowNormLayer<Dtype>::Grouping GroupingOf(const Shape& bottom) const override;
};

// Normalizes each group of a sample's channels to mean 0 and variance 1. Weights: a scale and a
// shift for each channel.
template <typename Dtype>
class GroupNormLayer : public RowNormLayer<Dtype> {
 public:
  using RowNormLayer<Dtype>::RowNormLayer;
  const char* type() const override { return "GroupNorm"; }

 protected:
  typename RowNormLayer<Dtype>::Grouping GroupingOf(const Shape& bottom) const override;
};

}  // namespace doppio
}  // namespace caffe
