#pragma once

#include <functional>

#include "framework/net.hpp"

namespace caffe {

// One batch forward and backward on the net's GPU. It waits for the loss only once `backward` has
// queued its work, so the GPU never runs dry. It then checks the loss as RequireFiniteLoss does, so
// `backward` must leave the weights as they are.
template <typename Dtype>
Dtype QueuedPass(int iteration, int64_t earlier_passes, Net<Dtype>* net,
                 const std::function<void()>& backward);

}  // namespace caffe
