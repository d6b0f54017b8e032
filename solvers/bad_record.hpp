#pragma once

#include "framework/net.hpp"

namespace caffe {

// Runs a forward pass, and returns its loss. An Error about a label or an index that a data layer
// gave also names the record, or the line of the list, that it came from.
template <typename Dtype>
Dtype ForwardNamingRecords(Net<Dtype>* net);

}  // namespace caffe
