// Batch normalisation of x: (N, C, ...). Statistics have the shape (C). Except in the reference
// back end, images may be in bfloat16, and output images have the type of x.
#pragma once

#include "kernels/epilogue.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

struct Moments {
  Tensor mean;
  Tensor variance;  // Biased: divided by the count.
  // The rounding error of a batch's mean. When the mean is far from zero, this error is significant
  // next to the standard deviation, and the gradient of a scale accumulates it once for each pixel.
  // Undefined means 0.
  Tensor mean_correction = Tensor();
};
extern Kernel<Moments(const Context&, const Tensor& x)> ChannelMoments;

// Caffe's running statistics: a sum of means, a sum of variances, and the one number that both are
// divided by.
struct RunningSums {
  Tensor mean;
  Tensor variance;
  Tensor total;
};
inline RunningSums On(const Context& context, const RunningSums& sums) {
  return {On(context, sums.mean), On(context, sums.variance), On(context, sums.total)};
}

// Adds a batch's mean, and `unbias` times its variance. The next total is fraction * total + 1, and
// the next sum is sum / total * (next total - 1) + term, rounded once. If each sum were decayed
// separately, it would drift from its total by 3e-5, which at a large mean is a large part of the
// standard deviation. If the total is 0, the old sums are discarded.
extern Kernel<RunningSums(const Context&, const RunningSums&, double fraction, const Tensor& mean,
                          const Tensor& variance, double unbias)>
    NextRunningSums;

// x -> (x - mean - mean_correction) * inverse_deviation.
struct Standardization {
  Tensor mean;
  Tensor inverse_deviation;
  // Whether these are x's own statistics, so that the gradient also flows through them.
  bool of_batch;
  Tensor mean_correction = Tensor();
};
inline Standardization On(const Context& context, Standardization by) {
  by.mean = On(context, by.mean);
  by.inverse_deviation = On(context, by.inverse_deviation);
  by.mean_correction = On(context, by.mean_correction);
  return by;
}

// epilogue(standardization(x)).
extern Kernel<Tensor(const Context&, const Tensor& x, const Standardization&, const Epilogue&)>
    BatchNorm;

struct BatchNormGradients {
  Tensor dx;
  EpilogueGradients epilogue;
};

// The gradients of BatchNorm and its epilogue together. The intermediate values are recomputed from
// x. If the epilogue had an addend, `y` is read instead of it, and the activation's derivative must
// be computable from its output.
extern Kernel<BatchNormGradients(const Context&, const Tensor& x, const Standardization&,
                                 const Epilogue&, const Tensor& y, const Tensor& dy)>
    BatchNormGradient;

}  // namespace kernels
}  // namespace caffe
