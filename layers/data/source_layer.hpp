#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// A layer with no bottoms, and so no backward pass. Its tops get their shapes at set-up or during
// Forward.
template <typename Dtype>
class SourceLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  int ExactNumBottomBlobs() const override { return 0; }
  int MinTopBlobs() const override { return 1; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {}

 protected:
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {}
};

}  // namespace doppio
}  // namespace caffe
