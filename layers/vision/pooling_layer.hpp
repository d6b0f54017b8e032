#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Reduces each window of each channel to one number: (N, C, size...) -> (N, C, size'...).
// With MAX over images, an optional second top holds the index of each maximum within its channel.
template <typename Dtype>
class PoolingLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Pooling"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return method() == PoolingParameter::MAX ? 2 : 1; }
  void Lower(Lowering& g) override;

 protected:
  // Caffe drops a last window that starts in the padding.
  virtual bool keeps_window_in_padding() const { return false; }

 private:
  PoolingParameter::PoolMethod method() const { return this->layer_param_.pooling_param().pool(); }
};

}  // namespace caffe
