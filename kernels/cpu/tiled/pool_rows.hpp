#pragma once

#include "kernels/cpu/image_rows.hpp"
#include "kernels/pooling.hpp"

namespace caffe::kernels::cpu {

// Writes that part of y, on the calling thread. x is in float32, and has no more channels than a
// PixelBuffer holds.
extern void (*const MaxPoolRows)(const ImageRows& x, const PoolingGeometry& windows,
                                 const ResultImages& y, const ImagePart& part);

}  // namespace caffe::kernels::cpu
