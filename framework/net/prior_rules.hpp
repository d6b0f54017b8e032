// FaceBoxes and TextBoxes changed SSD's PriorBox without adding an option. The only sign in their
// definitions is that they predict more boxes than SSD's rule gives priors.
#pragma once

#include <memory>

#include "framework/net/parts.hpp"

namespace caffe {

struct Runtime;

// Call this before `layer` is set up, and after the layers before it are. If `layer` reads priors
// whose rule is not stated, and only a fork's rule gives one prior for each prediction, sets that
// rule on the PriorBox layers.
template <typename Dtype>
void InferPriorRule(int layer, const std::shared_ptr<Runtime>& runtime, NetParts<Dtype>* parts);

}  // namespace caffe
