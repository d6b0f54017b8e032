#pragma once

#include "base/error.hpp"
#include "framework/net.hpp"

namespace caffe {

// If `error` is about a label or an index that a data layer gave, this adds the record, or the line
// of the list, that it came from.
template <typename Dtype>
Error WithRecord(const Net<Dtype>& net, const Error& error);

// Runs a forward pass, and returns its loss. Its errors name their records.
template <typename Dtype>
Dtype ForwardNamingRecords(Net<Dtype>* net);

}  // namespace caffe
