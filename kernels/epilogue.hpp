#pragma once

#include "kernels/elementwise.hpp"
#include "kernels/kernel.hpp"
#include "kernels/rounding.hpp"

namespace caffe {
namespace kernels {

// x -> scale * x + shift, with one number of each for every channel, both plain. An undefined scale
// is all ones, an undefined shift all zeros.
struct ChannelAffine {
  Tensor scale;
  Tensor shift;
};
inline ChannelAffine On(const Context& context, ChannelAffine affine) {
  affine.scale = On(context, affine.scale);
  affine.shift = On(context, affine.shift);
  return affine;
}

// The map that applies `first`, then `second`.
ChannelAffine Compose(const Context& context, const ChannelAffine& first,
                      const ChannelAffine& second);

// Work that a kernel does on its result before storing it: activation(affine(result) + addend).
struct Epilogue {
  ChannelAffine affine;
  Elementwise activation;
  Tensor addend;  // Of the result's shape, or undefined.
  // A view, with adjacent channels, that the kernel may write its result to and return.
  Tensor destination;
  // The rounding that a convolution or a Gemm applies to its result.
  Rounding rounding = Rounding();
  // If defined, receives the rounded result, and the result itself is not rounded. Must be
  // channels-last and contiguous.
  Tensor rounded_copy = Tensor();

  // Only what comes before the activation.
  Epilogue Linear() const { return {affine, Elementwise(), addend, Tensor()}; }
};
inline Epilogue On(const Context& context, Epilogue epilogue) {
  epilogue.affine = On(context, epilogue.affine);
  epilogue.addend = On(context, epilogue.addend);
  return epilogue;
}

struct EpilogueGradients {
  ChannelAffine affine;  // Computed even if the epilogue has no scale or shift.
  Tensor addend;         // Only if the epilogue has an addend.
};

// The shape (C, 1, ...) in which per-channel numbers broadcast against x: (N, C, ...).
Shape PerChannel(const Shape& x);

// Applies the epilogue as separate steps, for kernels that cannot fuse it.
Tensor ApplyEpilogue(const Context& context, const Epilogue& epilogue, Tensor x);

}  // namespace kernels
}  // namespace caffe
