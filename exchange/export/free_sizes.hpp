// Finding the dynamic axes of a net for ONNX, by trial: an input is reshaped to a very different
// size, and if every layer accepts that, the sizes that change are free (dynamic).
#pragma once

#include "exchange/export/outlines.hpp"

namespace caffe::to_onnx {

// Adds the dimensions to `outlines`, the batch size first. Restores the net's shapes afterwards.
void FindFreeSizes(Net<float>* net, Outlines* outlines);

}  // namespace caffe::to_onnx
