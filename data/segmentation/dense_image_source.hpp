#pragma once

#include "data/segmentation/pair_list_source.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The image and mask pairs of a DenseImageData layer. As in SegNet's fork, they are resized as
// OpenCV does, and randomly cropped and mirrored in both phases.
class DenseImageSource final : public PairListSource {
 public:
  DenseImageSource(const LayerParameter& layer, Random stream);

 private:
  Example Read(const ListedPair& pair, Random random) const override;

  DenseImageDataParameter param_;
};

}  // namespace caffe
