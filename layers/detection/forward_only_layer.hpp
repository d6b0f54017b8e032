#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// A layer that passes no gradient on, though its bottoms may come from layers that learn.
template <typename Dtype>
class ForwardOnlyLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  bool AllowForceBackward(int bottom_index) const override { return false; }
  Reads backward_reads() const override { return Reads::kNothing; }

 protected:
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    for (size_t i = 0; i < bottom.size(); ++i) {
      if (propagate_down[i]) {
        bottom[i]->diff()->Clear();
      }
    }
  }
};

}  // namespace doppio
}  // namespace caffe
