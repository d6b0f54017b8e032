// From image files to a net's input.
#pragma once

#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "tools/predict/input_framing.hpp"

namespace caffe {

struct InputImage {
  std::string file;
  Framing framing;
};

// The values that stand for black and for white in one channel.
struct ValueRange {
  double black;
  double white;
};

// How a blob's values stand for pixels.
struct PixelCoding {
  std::vector<ValueRange> ranges;  // For each channel.
  bool rgb = false;                // True for RGB, the reverse of an Image's channel order.
};

// Gives the same values as the data layer that the Preprocessing is from.
class ImageReader {
 public:
  // `declared` is the input's shape, which holds images. If it has no axes, they are in colour.
  ImageReader(const Preprocessing& preprocessing, const Shape& declared);

  // (files, C, H, W), in float32. Adds each file to `images`.
  Tensor Read(const std::vector<std::string>& files, std::vector<InputImage>* images) const;
  // Whether all images come out at one size, and so can be batched.
  bool fixes_size() const { return framer_.fixes_size(); }
  PixelCoding coding() const;

 private:
  // `values` is (C, H, W).
  void Convert(const Image& image, const Tensor& values) const;

  int channels_;
  Framer framer_;
  bool rgb_;
  Tensor mean_;                  // (1 or C, H, W), of any size.
  std::vector<double> factors_;  // For each channel.
};

}  // namespace caffe
