// Faster R-CNN and R-FCN end in class scores and box offsets for each region, and leave the rest to
// their scripts. This is that rest.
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
  // If two of `outputs` are the probabilities and the offsets of the regions that the net pools.
  static std::optional<RegionDecoder> Find(const Net<float>& net, const vector<string>& outputs);

  // What AddDetections reads.
  vector<string> blobs() const { return {regions_, scores_, offsets_}; }
  // After the forward pass of `batch`: adds each class's boxes that survive --nms_threshold to its
  // results, and marks those that they are made from.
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
