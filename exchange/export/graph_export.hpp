// One attempt to write a net's layers as a graph.
#pragma once

#include <string>
#include <vector>

#include "exchange/conversion_errors.hpp"
#include "exchange/export/outlines.hpp"
#include "exchange/onnx.pb.h"

namespace caffe::to_onnx {

struct Terms {
  int opset;
  Dimensions free;
};

struct Attempt {
  // The graph is valid only if it was written under these terms and `conversion_errors` is empty.
  Terms needed;
  ConversionErrors conversion_errors;
};

// `outputs` are names of blobs.
Attempt ExportGraph(const Net<float>& net, const Outlines& outlines,
                    const std::vector<std::string>& outputs, Terms terms, onnx::GraphProto* graph);

}  // namespace caffe::to_onnx
