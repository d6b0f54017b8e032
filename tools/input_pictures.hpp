// From picture files to a net's input, as --mean, --scale and --channel_order say.
#pragma once

#include <string>
#include <vector>

#include "base/tensor.hpp"

namespace caffe {

// The files directly in `folder` that are named like pictures, by name. Throws if there is none.
std::vector<std::string> PicturesIn(const std::string& folder);

// Whether the command line has a flag that applies only to pictures.
bool HasPictureFlags();

// The file that --mean names; empty if it gives numbers, or nothing.
std::string MeanFile();

class PictureReader {
 public:
  // `shape` is (C, H, W), with one channel or three.
  explicit PictureReader(const Shape& shape);

  // (files, C, H, W), in float32.
  Tensor Read(const std::vector<std::string>& files) const;

 private:
  Shape shape_;
  bool reverses_channels_;
  std::vector<double> mean_;  // (C, H, W).
};

}  // namespace caffe
