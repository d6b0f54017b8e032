// The inner loops of a depthwise convolution.
#pragma once

#include "kernels/cpu/convolution/placement.hpp"
#include "kernels/cpu/image_rows.hpp"

namespace caffe::kernels::cpu {

// One filter for each channel, and where its taps fall. One spatial axis counts as the columns.
struct DepthwiseFilters {
  struct Axis {
    int64_t first;
    int64_t stride;
    int64_t gap;
    int64_t taps;
    int64_t pitch;  // Between their weights.
  };

  // any_weights: (C, 1, kernel...). It copies them, unless their filters are adjacent.
  DepthwiseFilters(const Context& context, const Placement& placement, const Tensor& any_weights);

  Tensor weights;
  Axis rows;
  Axis columns;
};

// Writes that part of y, on the calling thread. Whatever x lacks counts as zeros.
extern void (*const ConvolveDepthwiseRows)(const ImageRows& x, const DepthwiseFilters& filters,
                                           const ResultImages& y, const ImagePart& part);

}  // namespace caffe::kernels::cpu
