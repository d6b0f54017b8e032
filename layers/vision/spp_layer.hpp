#pragma once

#include "framework/layer.hpp"
#include "layers/vision/pooling_method.hpp"

namespace caffe {

// Spatial pyramid pooling: pools images of any size over grids of 1 x 1, 2 x 2, 4 x 4... bins, and
// puts the results end to end: (N, C, H, W) -> (N, C * bins), or (N, C, 1, 1) with one level.
template <typename Dtype>
class SPPLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "SPP"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  PoolingMethod method() const;

  vector<kernels::PoolingGeometry> levels_;
};

}  // namespace caffe
