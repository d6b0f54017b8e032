// Which of a kernel's taps fall on the input, and which on its padding. On a small image many do
// the latter: five in nine, for a 3 x 3 kernel on 2 x 2 pixels.
#pragma once

#include "kernels/cpu/convolution/placement.hpp"
#include "kernels/cpu/partition.hpp"

namespace caffe::kernels::cpu {

// Taps and places of the output are counted over all spatial axes, the last being the fastest.
struct Overlap {
  // Of all pairs of a tap and a place, those on the input.
  double Share() const;

  // Whether any of the taps falls on the input.
  bool Reads(int64_t place, Span taps) const;

  // Of images laid out as the output, the places at which the tap falls on the input. It may be
  // empty.
  Tensor OutputsOf(int64_t tap, Tensor y) const;
  // The pixels that it falls on there, if there are any.
  Tensor InputsOf(int64_t tap, Tensor x) const;

  Placement placement;
  // These have an entry for each spatial axis.
  Shape input;
  Shape kernel;
  Shape output;
};

}  // namespace caffe::kernels::cpu
