// The weights that a net starts from, and what to tell the user about them.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// The paths in "a.caffemodel, b.caffemodel". A file whose own name has commas stays whole.
vector<string> SplitWeightFiles(const string& list);

// Loads each file into each net; later files win. `loaded` and `fresh` are the first net's layers,
// over all the files, and `unused` are those that no net has.
template <typename Dtype>
LoadReport LoadWeightFiles(const vector<string>& files, const vector<Net<Dtype>*>& nets);

// Logs what was loaded from `source`. Warns of the layers that were skipped and of those left
// fresh, with the nearest skipped name for each.
void LogLoadReport(const LoadReport& report, const string& source);

// Warns of each layer that is to learn from weights that are all zero for want of a filler.
template <typename Dtype>
void WarnOfZeroWeights(const Net<Dtype>& net);

}  // namespace caffe
