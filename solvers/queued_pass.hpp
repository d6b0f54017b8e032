#pragma once

#include <functional>

#include "framework/net.hpp"

namespace caffe {

// Runs one batch forward and backward on the net's GPU. Waits for the loss only after `backward`
// has queued its work, so that the GPU is never idle. The loss is then checked as in
// RequireFiniteLoss, so `backward` must not change the weights.
template <typename Dtype>
Dtype QueuedPass(int iteration, int64_t earlier_passes, Net<Dtype>* net,
                 const std::function<void()>& backward);

}  // namespace caffe
