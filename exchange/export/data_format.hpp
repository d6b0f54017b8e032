#pragma once

#include <string>

#include "base/function_ref.hpp"
#include "exchange/export/graph_writer.hpp"

namespace caffe::to_onnx {

// Applies a function of (N, C, H, W) to x, whose axes are in the order of a `data_format` option.
inline Name OnImages(const std::string& data_format, const Value& x,
                     FunctionRef<Name(const Value&)> function, GraphWriter& graph) {
  if (data_format != "NHWC") {
    return function(x);
  }
  const Value images = {graph.Op("Transpose", {x.name}, {{"perm", Shape{0, 3, 1, 2}}}),
                        {x.shape[0], x.shape[3], x.shape[1], x.shape[2]}};
  return graph.Op("Transpose", {function(images)}, {{"perm", Shape{0, 2, 3, 1}}});
}

}  // namespace caffe::to_onnx
