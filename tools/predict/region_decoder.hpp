// Post-processing for Faster R-CNN and R-FCN. These nets output class scores and box offsets for
// each region, and leave the box decoding and non-maximum suppression to their scripts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/net.hpp"
#include "tools/predict/predictions.hpp"

namespace caffe {

// Throws on a wrong --nms_threshold.
void CheckRegionFlags();

class RegionDecoder {
 public:
  // Returns a decoder if two of `outputs` are the probabilities and the box offsets of the regions
  // that the net pools.
  static std::optional<RegionDecoder> Find(const Net<float>& net, const vector<string>& outputs);

  // What AddDetections reads.
  vector<string> blobs() const { return {regions_, scores_, offsets_}; }
  // Call after the forward pass of `batch`. Adds each class's boxes that survive --nms_threshold to
  // the results, and marks the outputs that they were decoded from.
  void AddDetections(const Net<float>& net, PredictedBatch* batch) const;

 private:
  RegionDecoder(string regions, string scores, string offsets);

  // (K, 7), as DetectionOutput's rows. With no framing, the boxes stay in the input's pixels, and
  // are not clipped.
  Tensor DetectionsOf(const Net<float>& net, int64_t item, const Framing* framing) const;

  string regions_;
  string scores_;
  string offsets_;
};

}  // namespace caffe
