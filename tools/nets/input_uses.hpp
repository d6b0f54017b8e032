// How a net uses the values of its blobs, so that valid random inputs can be generated.
#pragma once

#include <cstdint>

#include "framework/net.hpp"

namespace caffe {

// How a blob's values are used, directly or through layers that have no weights.
struct BlobUses {
  bool as_index = false;  // A bottom that allows no gradient, or an operator's indices.
  bool as_real = false;   // Any other bottom of a layer with weights.
  // These hold only through layers that leave the values as they are.
  int64_t choices = 0;    // How many values the index has, where a layer says so.
  bool as_count = false;  // An operator's sizes, lengths or repeats.
  bool as_shape = false;  // The sizes that Reshape gives its input.
};

// By blob.
template <typename Dtype>
vector<BlobUses> FindUses(const Net<Dtype>& net);

}  // namespace caffe
