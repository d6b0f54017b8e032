#pragma once

#include <string>

#include "io/image.hpp"

namespace caffe {

// An image file that is being converted to a database record.
class ImageFile {
 public:
  // Reads it as ReadImage does.
  ImageFile(const std::string& path, ColorMode mode);

  const Image& image() const { return image_; }
  void Resize(int height, int width);

  // The bytes of an encoded record, in `format`, or in the format of the file's extension if that
  // is empty. As in Caffe, these are the file's own bytes, unless they would not decode to image().
  // Records are decoded without rotation, so an image that EXIF rotates is re-encoded upright.
  std::string Encoded(const std::string& format) const;

 private:
  ColorMode mode_;
  std::string format_;
  std::string bytes_;  // Empty if a record cannot use the file's own bytes.
  Image image_;
};

// Whether the file has 16-bit samples whose upper 8 bits are all zero. Only those bits are read.
bool UsesOnlyLowBits(const std::string& path);

}  // namespace caffe
