// Describes a net's whole passes at the blobs' current shapes. Nothing here runs or allocates.
#pragma once

#include "framework/running/runner.hpp"

namespace caffe {

// The layers, grouped so that no fused kernel of the forward pass spans two groups.
template <typename Dtype>
vector<Step> StepsOf(const Runner<Dtype>& runner);

// The peak memory of the blobs, the intermediate values and the kernels' scratch space.
template <typename Dtype>
size_t PlannedBytes(const Runner<Dtype>& runner, const Context& context);

// The graph of each segment after each of the compiler's passes.
template <typename Dtype>
string DescribePasses(const Runner<Dtype>& runner);

}  // namespace caffe
