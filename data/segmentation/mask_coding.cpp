#include "data/segmentation/mask_coding.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/check.hpp"

namespace caffe {

int64_t DistanceBetween(uint32_t first, uint32_t second) {
  if (!IsColour(first) || !IsColour(second)) {
    return std::abs(int64_t{first} - second);
  }
  int64_t distance = 0;
  for (const int shift : {0, 8, 16}) {
    distance = std::max(distance, DistanceBetween(first >> shift & 0xFF, second >> shift & 0xFF));
  }
  return distance;
}

bool IsInFlatArea(const Mask& mask, int y, int x) {
  const uint32_t* const pixel = &mask.values[static_cast<size_t>(y) * mask.width + x];
  return y > 0 && x > 0 && y + 1 < mask.height && x + 1 < mask.width && pixel[-1] == *pixel &&
         pixel[1] == *pixel && pixel[-mask.width] == *pixel && pixel[mask.width] == *pixel;
}

void RequireSizeOfImage(const Mask& mask, const std::string& mask_path, const Image& image) {
  const bool needs_reorienting = mask.height == image.width && mask.width == image.height;
  DOPPIO_REQUIRE(mask.height == image.height && mask.width == image.width,
                 "{}: the mask is {} x {} (height x width), but its image is {} x {}. {}",
                 mask_path, mask.height, mask.width, image.height, image.width,
                 needs_reorienting
                     ? "Turn the mask to fit the image as it is shown, by any EXIF orientation."
                     : "Save the mask at the size of its image.");
}

MaskCoding::MaskCoding(const SegmentationDataParameter& param)
    : lists_classes_(!param.mask_value().empty()) {
  for (int label = 0; label < param.mask_value_size(); ++label) {
    entries_.push_back({param.mask_value(label), label});
  }
  for (const uint32_t value : param.ignore_value()) {
    entries_.push_back({value, param.ignore_label()});
  }
  by_colour_ = !entries_.empty() && IsColour(entries_[0].value);
  for (const Entry& entry : entries_) {
    const auto is_same = [&](const Entry& other) { return other.value == entry.value; };
    DOPPIO_REQUIRE(std::count_if(entries_.begin(), entries_.end(), is_same) == 1,
                   "mask_value and ignore_value have {} more than once.",
                   NameOfMaskValue(entry.value));
    DOPPIO_REQUIRE(IsColour(entry.value) == by_colour_,
                   "mask_value and ignore_value have both colors and numbers. Give every one as "
                   "a color, 0xFFRRGGBB, or none.");
  }
}

int32_t MaskCoding::LabelAt(const Mask& mask, int y, int x) const {
  const uint32_t stored = mask.values[static_cast<size_t>(y) * mask.width + x];
  // A gray JPEG that was saved in colour has traces of it.
  const uint32_t level = mask.is_lossy && IsColour(stored) ? stored >> 8 & 0xFF : stored;
  const uint32_t value = by_colour_ ? mask.ColourOf(stored) : level;
  for (const Entry& entry : entries_) {
    if (entry.value == value) {
      return entry.label;
    }
  }
  DOPPIO_REQUIRE(by_colour_ || !IsColour(value),
                 "the mask has the color {}, where a number is expected. Save it as a gray "
                 "image, or give each class's color as a mask_value.",
                 NameOfMaskValue(value));
  if (!lists_classes_) {
    return static_cast<int32_t>(value);
  }
  const Entry& nearest =
      *std::min_element(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) {
        return DistanceBetween(a.value, value) < DistanceBetween(b.value, value);
      });
  const bool is_noise = mask.is_lossy && DistanceBetween(nearest.value, value) < kMaskNoise;
  DOPPIO_REQUIRE(is_noise || !IsInFlatArea(mask, y, x),
                 "the mask has an area of the value {}, at row {} and column {}, which is no "
                 "known class.",
                 NameOfMaskValue(value), y, x);
  return nearest.label;
}

}  // namespace caffe
