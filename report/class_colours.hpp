// The colour of each class, wherever masks and boxes are drawn.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "io/image.hpp"

namespace caffe {

using Colour = std::array<uint8_t, 3>;  // BGR.

// Light enough as a background for black text.
Colour ColourOfClass(int64_t label);

// In a mask, class 0 is black, and a pixel with no class, which has a negative label, is white.
Colour ColourInMask(int64_t label);

// `labels` goes row by row.
Image PaintLabels(const std::vector<int32_t>& labels, int height, int width);

}  // namespace caffe
