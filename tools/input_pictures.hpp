// From picture files to a net's input, as --mean, --std, --scale and --channel_order say.
#pragma once

#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "tools/input_framing.hpp"

namespace caffe {

// The files that `path` stands for, by name: itself; the pictures directly in a folder; or the
// pictures that a pattern such as "photos/*.jpg" matches. Throws if there is none.
std::vector<std::string> FilesAt(const std::string& path);

// For a command's list of flags: those that apply only to pictures, between two lists of others.
std::vector<std::string> WithPictureFlags(std::vector<std::string> before,
                                          const std::vector<std::string>& after);

// One of those that is on the command line; empty if there is none.
std::string GivenPictureFlag();

// The file that --mean names; empty if it gives numbers, or nothing.
std::string MeanFile();

// Whether the net's colours are in the reverse of an Image's order.
bool WantsRgb();

struct Picture {
  std::string file;
  Framing framing;
};

// The values that stand for black and for white in one channel.
struct ValueRange {
  double black;
  double white;
};

class PictureReader {
 public:
  // `declared` is (C, H, W), with one channel or three.
  explicit PictureReader(const Shape& declared);

  // (C, H, W) of the input that `file` makes.
  Shape ShapeOf(const std::string& file) const;
  // (files, C, H, W), in float32. Adds each file to `pictures`.
  Tensor Read(const std::vector<std::string>& files, std::vector<Picture>* pictures) const;
  // For each channel.
  std::vector<ValueRange> ranges() const;

 private:
  // The pixels that the net sees.
  Image Load(const std::string& file, Framing* framing) const;
  // Writes (C, H, W) values. `mean` has as many.
  void Convert(const Image& image, const std::vector<double>& mean, float* values) const;

  int channels_;
  PictureSize declared_;
  Tensor mean_;                  // (1 or C, H, W), of any size.
  std::vector<double> factors_;  // For each channel.
};

}  // namespace caffe
