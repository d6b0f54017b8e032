#pragma once

#include "data/segmentation/mask_coding.hpp"
#include "data/segmentation/pair_list_source.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The image and mask pairs of a SegmentationData layer. An image and its mask get the same resize,
// crop and mirror. Colours are not changed.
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
