#include <algorithm>
#include <utility>

#include "io/image_codecs.hpp"

namespace caffe {
namespace {

constexpr uint32_t kUpright = 1;

// An EXIF block is a TIFF header and a list of 12-byte entries. A damaged one says nothing.
uint32_t OrientationIn(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x112;
  constexpr size_t kEntrySize = 12;
  const auto number = [&](size_t offset, int size) -> size_t {
    return offset + size <= exif.size() ? NumberAt(exif, offset, size, exif[0] == 'M') : 0;
  };
  const size_t list = number(4, 4);
  for (size_t i = 0; i < number(list, 2); ++i) {
    const size_t entry = list + 2 + i * kEntrySize;
    if (number(entry, 2) == kOrientationTag) {
      return number(entry + 8, 2);
    }
  }
  return kUpright;
}

}  // namespace

Image TurnUpright(Image image, std::string_view exif) {
  return TurnUpright(std::move(image), OrientationIn(exif));
}

Image TurnUpright(Image image, uint32_t orientation) {
  if (orientation <= kUpright || orientation > 8) {
    return image;
  }
  // Orientations 5 to 8 are 1 to 4 after a transposition.
  const bool transpose = orientation > 4;
  const bool flip_x = orientation % 4 == 2 || orientation % 4 == 3;
  const bool flip_y = orientation % 4 == 3 || orientation % 4 == 0;
  Image upright(transpose ? image.width : image.height, transpose ? image.height : image.width,
                image.channels);
  uint8_t* out = upright.pixels.data();
  for (int y = 0; y < upright.height; ++y) {
    const int from_y = flip_y ? upright.height - 1 - y : y;
    for (int x = 0; x < upright.width; ++x) {
      const int from_x = flip_x ? upright.width - 1 - x : x;
      const size_t column = transpose ? from_y : from_x;
      out = std::copy_n(image.row(transpose ? from_x : from_y) + column * image.channels,
                        image.channels, out);
    }
  }
  return upright;
}

}  // namespace caffe
