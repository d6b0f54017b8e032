// Adapts weights from a Caffe fork in which a layer type has different blobs than in the net.
#pragma once

#include "framework/net.hpp"
#include "io/weights/weights.hpp"

namespace caffe {

// If the net has NVCaffe's BatchNorm, and `sources` have Caffe's BatchNorm followed by a Scale that
// the net lacks, merges those two sources into one.
template <typename Dtype>
void JoinScalesToBatchNorms(const Net<Dtype>& net, vector<LayerWeights>* sources);

// A Normalize that `sources` list with no blob gets the factor 1, unless it has SSD's options.
// Throws if `sources` have SSD's factors for a Normalize that has no weights and would ignore them.
template <typename Dtype>
void FitNormalizeFactors(const Net<Dtype>& net, const string& source_name,
                         vector<LayerWeights>* sources);

}  // namespace caffe
