#pragma once

#include "base/strided_loop.hpp"
#include "kernels/cuda/launch.hpp"

namespace caffe::kernels::cuda {

// From a thread's index to its element in each of up to three tensors of one shape. Neighbouring
// threads get neighbours in the first tensor's memory.
class Walk {
 public:
  struct Offsets {
    int64_t first;
    int64_t second;
    int64_t third;
  };

  Walk(std::initializer_list<const Tensor*> tensors) {
    const StridedLoop loop(tensors);
    rank_ = loop.rank();
    for (int i = 0; i < rank_; ++i) {
      const auto& [size, strides] = loop.axis(i);
      axes_[i] = {size, {strides[0], strides[1], strides[2]}};
    }
  }

  DOPPIO_PORTABLE Offsets operator()(int64_t index) const {
    Offsets at = {0, 0, 0};
    for (int i = 0; i < rank_; ++i) {
      const int64_t outer = i + 1 < rank_ ? index / axes_[i].size : 0;
      const int64_t position = index - outer * axes_[i].size;
      at.first += position * axes_[i].strides.first;
      at.second += position * axes_[i].strides.second;
      at.third += position * axes_[i].strides.third;
      index = outer;
    }
    return at;
  }

 private:
  struct Axis {
    int64_t size;
    Offsets strides;
  };

  int rank_;
  Axis axes_[kMaxBlobAxes] = {};
};

}  // namespace caffe::kernels::cuda
