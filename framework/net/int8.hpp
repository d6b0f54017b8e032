#pragma once

#include <vector>

#include "framework/net.hpp"

namespace caffe {

// Whether any layer runs in int8 or simulates int8. The net must not have run yet.
template <typename Dtype>
bool HasInt8Layers(const Net<Dtype>& net);

// Copies of the int8 weights that the definition itself holds, as an imported model's does.
std::vector<LayerWeights> Int8WeightsIn(const NetParameter& net);

// A layer simulates int8 if its definition has an input_quantization. This removes that field,
// unless the net's precision is INT8 and the layer is quantisable.
void DropUnusedInputQuantization(NetParameter* net);

}  // namespace caffe
