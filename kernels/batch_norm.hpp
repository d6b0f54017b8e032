// Batch normalisation of x: (N, C, ...). Statistics have the shape (C).
#pragma once

#include "kernels/epilogue.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

struct Moments {
  Tensor mean;
  Tensor variance;  // Biased: divided by the count.
};
extern Kernel<Moments(const Context&, const Tensor& x)> ChannelMoments;

// x -> (x - mean) * inverse_deviation.
struct Standardization {
  Tensor mean;
  Tensor inverse_deviation;
  // Whether these are x's own statistics, so that the gradient also flows through them.
  bool of_batch;
};
inline Standardization On(const Context& context, Standardization by) {
  by.mean = On(context, by.mean);
  by.inverse_deviation = On(context, by.inverse_deviation);
  return by;
}

// epilogue(standardization(x)).
extern Kernel<Tensor(const Context&, const Tensor& x, const Standardization&, const Epilogue&)>
    BatchNorm;

struct BatchNormGradients {
  Tensor dx;
  EpilogueGradients epilogue;
};

// The gradients of BatchNorm and its epilogue together. What lay between them is recomputed from
// x. Where there was an addend, `y` takes its place, and the activation derives from its output.
extern Kernel<BatchNormGradients(const Context&, const Tensor& x, const Standardization&,
                                 const Epilogue&, const Tensor& y, const Tensor& dy)>
    BatchNormGradient;

}  // namespace kernels
}  // namespace caffe
