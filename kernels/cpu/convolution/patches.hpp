// Images as matrices, with no copy but for padding.
#pragma once

#include "kernels/cpu/convolution/placement.hpp"
#include "kernels/cpu/product/matrix_view.hpp"

namespace caffe::kernels::cpu {

// The axes after the first two.
Axes SpatialAxes(const Tensor& tensor);

// Whether the pixels of an image are counted together, or those at one place of all the images.
enum class PixelOrder { kByImage, kByPlace };

// Each pixel of the batch.
Axes PixelAxes(const Tensor& images, PixelOrder order = PixelOrder::kByImage);

// A row for each pixel, and a column for each channel.
MatrixView Pixels(const Tensor& images);

// The elements of a patch, or of a filter.
Axes PatchAxes(const Axes& channels, const Axes& taps, bool channels_last);

// w: (K, C, kernel...), with a column for each filter.
MatrixView FilterMatrix(const Tensor& w, bool channels_last);

// The word that stands for zeros.
inline uint32_t PaddingWord(const Rounding& rounding) { return 0x01010101U * rounding.zero_point; }

// A row for each output pixel, and a column for each element of its patch.
class Patches {
 public:
  Patches(const Context& context, const Tensor& x, const Placement& placement, const Shape& kernel,
          const Shape& output, uint32_t padding = 0);

  // What that takes from the context.
  static size_t Bytes(const Shape& x, const Placement& placement, const Shape& kernel,
                      const Shape& output);

  // Of the first `channels`.
  MatrixView Matrix(bool channels_last, int64_t channels,
                    PixelOrder order = PixelOrder::kByImage) const;
  int64_t channel_step() const { return source_.strides()[1]; }

 private:
  Tensor source_;
  Axes places_;
  Axes taps_;
};

}  // namespace caffe::kernels::cpu
