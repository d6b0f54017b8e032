// Random values for a net's Input layers, for the commands that run a net with no data.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Real inputs are drawn from (low, high); every layer is defined on (0, 1). The indices of an Embed
// or a Gather are any of its rows. Labels, other indices and sequence markers are 0. An input that
// is both real and a label, such as an autoencoder's, is 0 or 1. A mask is 1 but for some padding.
// An operator's sizes and counts are 1, and other integers are from 1 to 4.
template <typename Dtype>
void FillInputsAtRandom(Net<Dtype>* net, double low = 0, double high = 1);

}  // namespace caffe
