#pragma once

#include "base/error.hpp"
#include "framework/net.hpp"

namespace caffe {

// Returns `error`. If it is about a label or an index from a data layer, adds the record or the
// list line that the value came from.
template <typename Dtype>
Error WithRecord(const Net<Dtype>& net, const Error& error);

// Runs a forward pass and returns the loss. Errors name the data record at fault (see WithRecord).
template <typename Dtype>
Dtype ForwardNamingRecords(Net<Dtype>* net);

}  // namespace caffe
