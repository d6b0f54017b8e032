// What a net's whole passes would do, at its blobs' present shapes. Nothing here runs or allocates.
#pragma once

#include "framework/running/runner.hpp"

namespace caffe {

// The layers, in groups that no fused kernel of the forward pass reaches out of.
template <typename Dtype>
vector<Step> StepsOf(const Runner<Dtype>& runner);

// The most that blobs, the values between them and kernels' scratch space take at once.
template <typename Dtype>
size_t PlannedBytes(const Runner<Dtype>& runner, const Context& context);

// The graph of each segment after each of the compiler's passes.
template <typename Dtype>
string DescribePasses(const Runner<Dtype>& runner);

}  // namespace caffe
