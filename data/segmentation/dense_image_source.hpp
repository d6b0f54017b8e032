#pragma once

#include "data/segmentation/pair_list_source.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// DenseImageData's pairs. As in SegNet's fork, it resizes as OpenCV does, and crops and mirrors at
// random in either phase.
class DenseImageSource final : public PairListSource {
 public:
  DenseImageSource(const LayerParameter& layer, Random stream);

 private:
  Example Read(const ListedPair& pair, Random random) const override;

  DenseImageDataParameter param_;
};

}  // namespace caffe
