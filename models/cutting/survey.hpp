// The blob shapes of an image net, and the points where it can be cut in two.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A net's image input.
struct ImagesBlob {
  std::string name;
  int channels;
  int size;        // The declared height.
  Shape required;  // As in InputParameter; with no axes if any shape will do.
};

// The first such input. Throws if there is none.
ImagesBlob ImagesOf(const NetParameter& net);

// The shapes that a net produces for a batch of square images. Nothing runs, and no weights are
// allocated.
class Survey {
 public:
  static constexpr int kBatch = 2;

  // `layers` has no Input layer for `images`. Throws if the layers do not accept that input.
  Survey(const NetParameter& layers, const ImagesBlob& images, int size);

  const Shape& shape(const std::string& blob) const { return blobs_.at(blob); }
  // The shapes of the weights, by layer.
  const std::vector<std::vector<Shape>>& weights() const { return weights_; }
  // The indices of the layers through whose first top every path from the images to later layers
  // goes.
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
