// Stopping a run that has diverged. Errors name the iteration and the first layer at fault.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Throws unless `loss`, from the net's last forward pass, is finite. To find the layer, it runs
// the same batch through the net again.
template <typename Dtype>
void RequireFiniteLoss(Dtype loss, int iteration, Net<Dtype>* net);

template <typename Dtype>
void RequireFiniteWeights(const Net<Dtype>& net, int iteration);

}  // namespace caffe
