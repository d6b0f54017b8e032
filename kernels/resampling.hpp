// Changing the size of images: x: (N, C, H, W) -> y: (N, C, H', W'), in the layout of x.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// Where output pixel i of n' lies among n input pixels, and how it is read from there.
enum class Interpolation {
  kNearest,             // floor(i n / n').
  kLinearAlignCorners,  // i (n - 1) / (n' - 1): the first and the last pixels line up.
  kLinearHalfPixel,     // (i + 1/2) n / n' - 1/2: the outer edges line up.
  kLinearAsymmetric,    // i n / n': only the first pixels line up.
};

// To `shape`, which has x's N and C.
extern Kernel<Tensor(const Context&, Interpolation, const Tensor& x, const Shape& shape)> Resample;

// dy -> dx, of `shape`.
extern Kernel<Tensor(const Context&, Interpolation, const Tensor& dy, const Shape& shape)>
    ResampleGradient;

// Unpooling: writes each element of x to its position, row * W' + column, in its channel of a zero
// tensor of `shape`. If several have one position, the last is kept. A position outside the image
// is an error.
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& positions, const Shape& shape)>
    PlacePixels;

// The elements of y at such positions.
extern Kernel<Tensor(const Context&, const Tensor& y, const Tensor& positions)> TakePixels;

}  // namespace kernels
}  // namespace caffe
