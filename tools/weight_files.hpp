// Loading the weights that a command line names.
#pragma once

#include <string>

#include "framework/net.hpp"

namespace caffe {

// What becomes of a layer that the files have no weights for.
enum class FreshLayers { kWarn, kRefuse };

// Loads `paths`, which commas part, in turn, and logs the layers that were loaded, skipped and
// left fresh. --allow_fresh turns a refusal into a warning.
template <typename Dtype>
void LoadNamedWeights(const std::string& paths, FreshLayers policy, Net<Dtype>* net);

// Sets `scale_bias` on each BatchNorm that has five blobs in `paths`, as early versions of NVCaffe
// stored them unasked. Reads the files only if some BatchNorm has neither that nor a Scale after
// it.
void FitBatchNormsToWeights(const std::string& paths, NetParameter* net);

}  // namespace caffe
