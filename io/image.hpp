// Images, read and resized as OpenCV does it, since that is what Caffe's models were trained on.
// Any thread may call these functions, and each runs only on the calling thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/atomic_file.hpp"

namespace caffe {

class Datum;

// 8-bit pixels in (row, column, channel) order. The channels are gray; or BGR; or BGR and alpha.
struct Image {
  Image() = default;
  // A black image.
  Image(int height, int width, int channels);

  size_t row_size() const { return static_cast<size_t>(width) * channels; }
  uint8_t* row(int y) { return pixels.data() + y * row_size(); }
  const uint8_t* row(int y) const { return pixels.data() + y * row_size(); }

  int height = 0;
  int width = 0;
  int channels = 0;
  std::vector<uint8_t> pixels;
};

enum class ColorMode {
  kGray,       // One channel, upright by the EXIF orientation.
  kColor,      // Three channels, upright by the EXIF orientation.
  kUnchanged,  // One, three or (a PNG with alpha) four channels, in the stored orientation.
};

// Reads JPEG, PNG, BMP, PNM, TIFF (its first page), WebP or GIF (its first frame), detected by
// content; and HEIC or AVIF, if libheif is installed. Throws on a damaged or truncated file.
Image ReadImage(const std::string& path, ColorMode mode = ColorMode::kColor);
Image DecodeImage(const std::string& bytes, ColorMode mode = ColorMode::kColor);

// "jpg" for "a.JPEG", ".jpg" or "jpg".
std::string ImageFormatOf(const std::string& name);
// ImageFormatOf(format) must be "png", "jpg" or "bmp".
std::string EncodeImage(const Image& image, const std::string& format);
// Atomic, in the format of the path's extension.
void WriteImage(const std::string& path, const Image& image,
                IfExists if_exists = IfExists::kReplace);

// Bilinear, as cv::resize with INTER_LINEAR.
Image Resize(const Image& image, int height, int width);

// The image in a record of bytes. `mode` applies only if the record is encoded.
Image ImageOf(const Datum& datum, ColorMode mode = ColorMode::kUnchanged);
// Stores the pixels, not encoded. The record's label stays.
void ToDatum(const Image& image, Datum* datum);

}  // namespace caffe
