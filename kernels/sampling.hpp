// Random tensors. An element's value depends only on the stream and its row-major position, not
// on the layout, the back end or the number of threads.
#pragma once

#include "base/random.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

extern Kernel<Tensor(const Context&, const Shape&, ElementType, double low, double high,
                     Random stream)>
    SampleUniform;

extern Kernel<Tensor(const Context&, const Shape&, ElementType, double mean, double deviation,
                     Random stream)>
    SampleGaussian;

// Multiplies each element by 0 with probability `ratio`, and otherwise by `gain`. The same stream
// drops the same elements, so no mask needs to be saved for the gradient.
extern Kernel<Tensor(const Context&, const Tensor& x, double ratio, double gain, Random stream)>
    Drop;

}  // namespace kernels
}  // namespace caffe
