#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// Inserts Split layers so that each blob has one reader. A top with several readers (a loss weight
// counts as one) gets a Split, whose backward pass sums their gradients. Throws on a bottom that no
// layer produces.
NetParameter WithSplits(NetParameter net);

// Whether WithSplits made this layer.
bool IsInsertedSplit(const LayerParameter& layer);

// Caffe's names for the split of top number `blob_index`, and for the split's own tops.
std::string SplitLayerName(const std::string& layer_name, const std::string& blob_name,
                           int blob_index);
std::string SplitBlobName(const std::string& layer_name, const std::string& blob_name,
                          int blob_index, int split_index);

}  // namespace caffe
