// Segmentation masks: image files whose pixels are class labels. All functions are thread-safe.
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
  // The colour in which `value` is displayed.
  uint32_t ColourOf(uint32_t value) const;

  int height = 0;
  int width = 0;
  std::vector<uint32_t> values;        // Row by row. A gray pixel has its level, in any file.
  std::vector<uint32_t> palette = {};  // If not empty, the values are indices into it.
  bool is_lossy = false;               // Whether the file's format changes values, as JPEG does.
};

// Reads any format that ReadImage does, rotated upright. A PNG keeps its palette indices, and a PNG
// or a TIFF keeps all the bits of its gray levels. A transparent pixel is 0. If only the alpha
// channel varies, alpha is used as the value.
Mask ReadMask(const std::string& path);

// A PNG file with a palette, which must have a colour for each of the values, and at most 256.
std::string EncodeMask(const Mask& mask);

}  // namespace caffe
