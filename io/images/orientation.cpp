#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include <libexif/exif-data.h>

#include "io/images/codecs.hpp"

namespace caffe {

int OrientationIn(std::string_view exif) {
  if (exif.empty()) {
    return 1;
  }
  const std::string block =
      std::string(exif.rfind(kExifSignature, 0) == 0 ? "" : kExifSignature).append(exif);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(block.data()), block.size()),
      exif_data_unref);
  const ExifEntry* const entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return entry != nullptr && entry->size >= sizeof(ExifShort)
             ? exif_get_short(entry->data, exif_data_get_byte_order(data.get()))
             : 1;
}

Image ApplyOrientation(StoredImage stored) {
  if (!stored.needs_reorienting()) {
    return std::move(stored.image);
  }
  const Image& image = stored.image;
  const int orientation = stored.orientation;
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
