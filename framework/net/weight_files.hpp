// Loading several files of weights as one.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// The paths in "a.caffemodel, b.caffemodel". A file whose own name has commas stays whole.
vector<string> SplitWeightFiles(const string& list);

// Loads each file into each net; later files win. `loaded` and `fresh` are the first net's layers,
// over all the files, and `unused` are those that no net has. Logs nothing.
template <typename Dtype>
LoadReport LoadWeightFiles(const vector<string>& files, const vector<Net<Dtype>*>& nets);

// Adds the options that say which fork a layer is from, where only its blobs in `files` show it:
// `scale_bias` for a BatchNorm with five, as early versions of NVCaffe stored them unasked, and
// `norm_param` for a Normalize with one. Reads the files only if some layer leaves that open.
void FitForksToWeights(const vector<string>& files, NetParameter* net);

}  // namespace caffe
