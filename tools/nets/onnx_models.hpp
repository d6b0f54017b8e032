// Nets that come from ONNX, which the commands treat as ONNX Runtime would.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "framework/net.hpp"

namespace caffe {

// From the names of a model's inputs to the shapes that a command line has for some of them.
using GivenShapes = std::function<std::map<std::string, Shape>(const std::vector<std::string>&)>;

bool IsOnnxFile(const std::string& path);

// As ReadNet gives it, but imported for the given shapes if the model does not work with those that
// an import chooses, or declares other ranks.
NetParameter ReadOnnxFor(const GivenShapes& given, const std::string& path);

// Whether it was read from an ONNX file, or has options that only an import writes.
bool IsImported(const LayerParameter& layer);
// Whether any of its layers is.
bool IsImported(const NetParameter& net);

// A net with Operator layers may read sizes at run time, so its blobs' shapes say little about how
// it uses its inputs.
template <typename Dtype>
bool HasOperators(const Net<Dtype>& net) {
  return std::any_of(net.layers().begin(), net.layers().end(),
                     [](const auto& layer) { return layer->layer_param().has_operator_param(); });
}

}  // namespace caffe
