// ONNX's operators on the graph builder, for what Caffe has no layer for.
#pragma once

#include <string>
#include <vector>

#include "builder/nodes.hpp"

namespace caffe::families {

// `options` are fields of an OperatorParameter, as the next two give them.
builder::AnyLayer Operator(const std::string& op, const std::vector<std::string>& options = {});
std::string Attribute(const std::string& name, int64_t value);
// A constant list, as the input at this position.
std::string IntegersAt(int input, const std::vector<int64_t>& values);

// An operator whose first input is a weight.
builder::AnyLayer OperatorOn(const Tensor& weight, const std::string& op,
                             std::vector<std::string> options = {});

}  // namespace caffe::families
