// Loading the weights that a command line names.
#pragma once

#include <string>

#include "framework/net.hpp"

namespace caffe {

// What to do about a layer that the files have no weights for.
enum class UntrainedLayers { kWarn, kRefuse };

// Loads the comma-separated `paths` in order, and logs which layers were loaded, skipped or left
// with their initial weights. --allow_fresh turns the error of kRefuse into a warning.
template <typename Dtype>
void LoadNamedWeights(const std::string& paths, UntrainedLayers policy, Net<Dtype>* net);

// The same, but throws only for untrained layers that `blobs` depend on.
void LoadWeightsFor(const vector<string>& blobs, const string& paths, Net<float>* net);

}  // namespace caffe
