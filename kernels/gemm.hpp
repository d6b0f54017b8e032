// A fully connected layer, which is a convolution with no spatial axes.
#pragma once

#include "kernels/convolution.hpp"

namespace caffe::kernels {

// x: (M, K), filters: (N, K) at any strides -> (M, N).
extern Kernel<Tensor(const Context&, const Tensor& x, const Filters&, const Epilogue&)> Gemm;

struct GemmGradients {
  Tensor dx;
  Tensor d_weights;
  Tensor d_bias;
};

struct GemmGradientOptions {
  bool has_bias;
  bool transposed;       // Whether the gradient of the weights is (K, N), and not (N, K).
  bool narrows = false;  // Whether dx should be in bfloat16. Set only on a GPU.
};

// x: (M, K), weights: (N, K), dy: (M, N). There is no dx if the weights are undefined.
extern Kernel<GemmGradients(const Context&, const Tensor& x, const Tensor& weights,
                            const Tensor& dy, GemmGradientOptions)>
    GemmGradient;

// The weights packed in the format that Gemm reads fastest for this many input rows; or null.
extern Kernel<std::shared_ptr<const PreparedWeights>(const Context&, int64_t rows,
                                                     const Tensor& weights)>
    PrepareGemm;

// Gemm's peak scratch memory, for weights that are not prepared. `plain` says that the weights are
// (N, K) in memory too.
extern Kernel<size_t(const Context&, const ConvolutionCall&, bool plain)> GemmScratchBytes;

}  // namespace caffe::kernels
