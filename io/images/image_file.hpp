#pragma once

#include <string>

#include "io/image.hpp"

namespace caffe {

// An image file on its way into a database.
class ImageFile {
 public:
  // Reads it as ReadImage does.
  ImageFile(const std::string& path, ColorMode mode);

  const Image& image() const { return image_; }
  void Resize(int height, int width);

  // For an encoded record: a file in `format`, or in the one that its name has if that is empty.
  // As in Caffe it is the file itself, unless that would not decode to image(). Records are decoded
  // as they are stored, so an image that EXIF turns is encoded again, upright.
  std::string Encoded(const std::string& format) const;

 private:
  ColorMode mode_;
  std::string format_;
  std::string bytes_;  // Empty if no record can hold them.
  Image image_;
};

// Whether the file has 16 bits a sample, and nothing in the upper 8, which are those that are read.
bool UsesOnlyLowBits(const std::string& path);

}  // namespace caffe
