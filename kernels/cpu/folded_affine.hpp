#pragma once

#include "kernels/convolution.hpp"

namespace caffe::kernels::cpu {

// All that is done to a product's sums by channel, as one scale and one shift: the scales of int8
// filters, then their bias, and then `last`.
class FoldedAffine {
 public:
  FoldedAffine(const Context& context, int64_t channels, const Filters& filters,
               const ChannelAffine& last);

  // Null for ones, and for zeros. They may point into `last`.
  const float* scale() const { return scale_; }
  const float* shift() const { return shift_; }

 private:
  Tensor bias_;
  Tensor terms_;
  const float* scale_ = nullptr;
  const float* shift_ = nullptr;
};

}  // namespace caffe::kernels::cpu
