// The shapes in a net of images, and the places where it can be cut in two.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A net's input of images.
struct ImagesBlob {
  std::string name;
  int channels;
  int size;        // The declared height.
  Shape required;  // As in InputParameter; with no axes if any shape will do.
};

// The first such input. Throws if there is none.
ImagesBlob ImagesOf(const NetParameter& net);

// What a net makes of a batch of square images. Nothing runs, and no weights are allocated.
class Survey {
 public:
  static constexpr int kBatch = 2;

  // `layers` has no Input layer for `images`. Throws if it cannot take them.
  Survey(const NetParameter& layers, const ImagesBlob& images, int size);

  const Shape& shape(const std::string& blob) const { return blobs_.at(blob); }
  // The shapes of the weights, by layer.
  const std::vector<std::vector<Shape>>& weights() const { return weights_; }
  // The positions of the layers whose first top is all that later layers see of the images.
  const std::vector<int>& cuts() const { return cuts_; }

  // Whether the blob is N x C, or N x C x 1 x 1.
  bool IsVector(const std::string& blob) const;
  // Whether it is N x C x H x H, with more than a pixel, and more channels than an image has.
  bool IsMap(const std::string& blob) const;
  // Whether it is N x tokens x features.
  bool IsTokens(const std::string& blob) const;

 private:
  void FindCuts(const NetParameter& layers, const std::string& images);

  std::map<std::string, Shape> blobs_;
  std::vector<std::vector<Shape>> weights_;
  std::vector<int> cuts_;
};

}  // namespace caffe
