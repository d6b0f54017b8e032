// Weights from a fork whose layer of some type has other blobs than the net's.
#pragma once

#include "framework/net.hpp"
#include "io/weights/weights.hpp"

namespace caffe {

// Where the net has NVCaffe's BatchNorm, and `sources` have Caffe's and then a Scale that the net
// lacks, makes one source of the two.
template <typename Dtype>
void JoinScalesToBatchNorms(const Net<Dtype>& net, vector<LayerWeights>* sources);

// A Normalize that `sources` list with no blob gets the factor 1, unless it has SSD's options.
// Throws if they have SSD's factors for one that has no weights, and so would run without them.
template <typename Dtype>
void FitNormalizeFactors(const Net<Dtype>& net, const string& source_name,
                         vector<LayerWeights>* sources);

}  // namespace caffe
