#pragma once

#include "data/segmentation/mask_coding.hpp"
#include "data/segmentation/pair_list_source.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// SegmentationData's pairs. It resizes, crops and mirrors an image and its mask alike, and leaves
// the colours as they are.
class SegmentationSource final : public PairListSource {
 public:
  SegmentationSource(const LayerParameter& layer, Phase phase, Random stream);

 private:
  Example Read(const ListedPair& pair, Random random) const override;

  SegmentationDataParameter param_;
  TransformationParameter transform_;
  Phase phase_;
  MaskCoding coding_;
};

}  // namespace caffe
