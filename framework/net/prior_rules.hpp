// FaceBoxes and TextBoxes changed SSD's PriorBox without adding an option. Their definitions show
// it only in that they predict more boxes than SSD's rule has priors for.
#pragma once

#include <memory>

#include "framework/net/parts.hpp"

namespace caffe {

struct Runtime;

// Call it before `layer` is set up, and after those below it. If it reads priors of no stated rule,
// and only a fork's rule gives as many as it has predictions for, their layers get that rule.
template <typename Dtype>
void InferPriorRule(int layer, const std::shared_ptr<Runtime>& runtime, NetParts<Dtype>* parts);

}  // namespace caffe
