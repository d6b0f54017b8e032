// Masks: image files whose pixels stand for classes. Any thread may call these functions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace caffe {

// A colour, as a mask's value, is 0xFFRRGGBB. Any other value is a gray level or a palette's index.
constexpr uint32_t kColourMark = 0xFF000000;

constexpr uint32_t MaskColour(uint8_t red, uint8_t green, uint8_t blue) {
  return kColourMark | red << 16 | green << 8 | blue;
}
constexpr bool IsColour(uint32_t value) { return value >= kColourMark; }

// "7", or "#ff8000".
std::string NameOfMaskValue(uint32_t value);

struct Mask {
  // The colour that one of `values` shows.
  uint32_t ColourOf(uint32_t value) const;

  int height = 0;
  int width = 0;
  std::vector<uint32_t> values;        // Row by row. A gray pixel has its level, in any file.
  std::vector<uint32_t> palette = {};  // If it has any colours, the values are their indices.
  bool is_lossy = false;               // Whether the file's format changes values, as JPEG does.
};

// Any file that ReadImage reads, upright. A PNG keeps its palette's indices, and a PNG or a TIFF
// all the bits of its gray levels. A transparent pixel is 0, and if only the opacity varies, that
// is the level.
Mask ReadMask(const std::string& path);

// A PNG file with a palette, which must have a colour for each of the values, and at most 256.
std::string EncodeMask(const Mask& mask);

}  // namespace caffe
