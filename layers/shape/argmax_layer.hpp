#pragma once

#include "framework/layer.hpp"

namespace caffe {

// The positions of the top_k largest elements along `axis`, or with out_max_val their values.
// With no axis it searches each item whole, and gives (N, 1, top_k, 1...): with out_max_val
// (N, 2, top_k, 1...), the positions and then the values.
template <typename Dtype>
class ArgMaxLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "ArgMax"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return false; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {}

 private:
  Shape searched_;  // The bottom as (outer, candidates, inner).
};

}  // namespace caffe
