#pragma once

#include "framework/layer.hpp"
#include "kernels/pooling.hpp"

namespace caffe {

// Reduces each window of each channel to one number: (N, C, H, W) -> (N, C, H', W').
// With MAX, a second top gets each maximum's position in its plane.
template <typename Dtype>
class PoolingLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Pooling"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return method() == PoolingParameter::MAX ? 2 : 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  PoolingParameter::PoolMethod method() const { return this->layer_param_.pooling_param().pool(); }

  kernels::PoolingGeometry geometry_ = {};
};

}  // namespace caffe
