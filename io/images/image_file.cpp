#include "io/images/image_file.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "io/file.hpp"
#include "io/images/codecs.hpp"

namespace caffe {

ImageFile::ImageFile(const std::string& path, ColorMode mode)
    : mode_(mode), format_(ImageFormatOf(path)), bytes_(ReadFile(path)) {
  StoredImage stored = DecodeImageFile(path, bytes_, mode);
  // Caffe reads no GIF or HEIF, and the machine that trains may have no libheif.
  const Decoder decoder = FindDecoder(bytes_);
  if (stored.needs_reorienting() || decoder == DecodeGif || decoder == DecodeHeif) {
    bytes_.clear();
  }
  image_ = ApplyOrientation(std::move(stored));
}

void ImageFile::Resize(int height, int width) {
  image_ = caffe::Resize(image_, height, width);
  bytes_.clear();
}

std::string ImageFile::Encoded(const std::string& format) const {
  const bool keeps_format = format.empty() || ImageFormatOf(format) == format_;
  if (keeps_format && !bytes_.empty() &&
      (mode_ != ColorMode::kGray || DecodeImage(bytes_, ColorMode::kUnchanged).channels == 1)) {
    return bytes_;
  }
  if (!keeps_format) {
    return EncodeImage(image_, format);
  }
  return EncodeImage(image_, format_ == "jpg" || format_ == "bmp" ? format_ : "png");
}

bool UsesOnlyLowBits(const std::string& path) {
  const StoredImage stored = DecodeImageFile(path, ReadFile(path), ColorMode::kColor);
  const std::vector<uint8_t>& pixels = stored.image.pixels;
  // libtiff may round up.
  return stored.sample_bits > 8 && *std::max_element(pixels.begin(), pixels.end()) <= 1;
}

}  // namespace caffe
