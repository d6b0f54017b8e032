#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/pooling.hpp"

namespace caffe {

// Reduces each window of each channel to one number: (N, C, H, W) -> (N, C, H', W').
// With MAX, a second top gets each maximum's position in its plane.
template <typename Dtype>
class PoolingLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Pooling"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return method() == PoolingParameter::MAX ? 2 : 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  PoolingParameter::PoolMethod method() const { return this->layer_param_.pooling_param().pool(); }

  kernels::PoolingGeometry windows_ = {};  // Without the sizes of the input and the output.
};

}  // namespace caffe
