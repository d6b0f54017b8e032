#pragma once

#include <vector>

#include "data/epoch_order.hpp"
#include "data/segmentation/mask_coding.hpp"
#include "data/source.hpp"
#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The pairs of a list, as an image of bytes, (C, H, W), and the labels of its pixels, (1, H, W).
// It resizes, crops and mirrors both alike, and leaves the colours as they are.
class SegmentationSource final : public Source {
 public:
  SegmentationSource(const LayerParameter& layer, Phase phase, Random stream);

  Record Fetch(int64_t position) override;
  Record Peek(int64_t position) override;
  int64_t listed_records() const override { return static_cast<int64_t>(pairs_.size()); }
  std::vector<int64_t> ShuffledCounts() override;

 private:
  Record RecordOf(const ListedPair& pair, Random random) const;
  Example Read(const ListedPair& pair, Random random) const;

  SegmentationDataParameter param_;
  TransformationParameter transform_;
  Phase phase_;
  MaskCoding coding_;
  ListOrigin origin_;
  std::vector<ListedPair> pairs_;
  EpochOrder order_;
  Random draws_;  // The record at position p is augmented with draws_.ForkAt(p).
};

}  // namespace caffe
