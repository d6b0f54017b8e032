// Loading the weights that a command line names.
#pragma once

#include <string>

#include "framework/net.hpp"

namespace caffe {

// What becomes of a layer that the files have no weights for.
enum class UntrainedLayers { kWarn, kRefuse };

// Loads `paths`, which commas part, in turn, and logs the layers that were loaded, skipped and
// left fresh. --allow_fresh turns a refusal into a warning.
template <typename Dtype>
void LoadNamedWeights(const std::string& paths, UntrainedLayers policy, Net<Dtype>* net);

// The same, but it refuses only the fresh layers that `blobs` depend on.
void LoadWeightsFor(const vector<string>& blobs, const string& paths, Net<float>* net);

}  // namespace caffe
