#pragma once

#include "exchange/onnx.pb.h"
#include "exchange/unique_names.hpp"

namespace caffe::to_onnx {

// Folds each BatchNormalization after an int8 Conv into the filters' scales and the bias, because
// runtimes have integer kernels only for a Conv whose result is quantised next. The integers keep
// their magnitudes. Nodes and constants that become unused are left in the graph.
void FoldBatchNormsIntoInt8(UniqueNames* names, onnx::GraphProto* graph);

}  // namespace caffe::to_onnx
