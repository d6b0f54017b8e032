// Loading several files of weights as one.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// The paths in "a.caffemodel, b.caffemodel". A file whose own name has commas stays whole.
vector<string> SplitWeightFiles(const string& list);

// Loads each file into each net; later files override earlier ones. `loaded` and `fresh` are the
// first net's layers, over all the files, and `unused` are those that no net has. Logs nothing.
template <typename Dtype>
LoadReport LoadWeightFiles(const vector<string>& files, const vector<Net<Dtype>*>& nets);

// Sets `scale_bias` on each BatchNorm that has five blobs in `files`, as early versions of NVCaffe
// stored five without that option. Reads the files only if some BatchNorm has neither the option
// nor a Scale after it.
void FitBatchNormsToWeights(const vector<string>& files, NetParameter* net);

}  // namespace caffe
