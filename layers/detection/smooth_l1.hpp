#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe {

// A function and its derivative, at each element.
struct Penalty {
  Tensor value;
  Tensor slope;
};

// (sigma x)^2 / 2 near 0, continued by straight lines from where its slope is `steepest`.
inline Penalty SmoothL1(const Context& context, const Tensor& x, double sigma,
                        double steepest = 1) {
  const kernels::Elementwise limit(kernels::Elementwise::kClip, -steepest, steepest);
  const Tensor slope = kernels::Map(context, limit, kernels::Scaled(context, x, sigma * sigma));
  const Tensor run = kernels::WeightedSum(context, 1, x, -0.5 / (sigma * sigma), slope);
  return {kernels::Multiply(context, slope, run), slope};
}

}  // namespace caffe
