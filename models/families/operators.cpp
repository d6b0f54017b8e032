#include "models/families/operators.hpp"

#include "base/check.hpp"
#include "models/families/modules.hpp"

namespace caffe::families {

builder::AnyLayer Operator(const std::string& op, const std::vector<std::string>& options) {
  return builder::AnyLayer(
      "Operator", fmt::format("operator_param {{ op: '{}' {} }}", op, fmt::join(options, " ")));
}

std::string Attribute(const std::string& name, int64_t value) {
  return fmt::format("attribute {{ name: '{}' i: {} }}", name, value);
}

std::string IntegersAt(int input, const std::vector<int64_t>& values) {
  return fmt::format("constant {{ input: {} dtype: INT64 dim: {} ints: [{}] }}", input,
                     values.size(), fmt::join(values, ", "));
}

builder::AnyLayer OperatorOn(const Tensor& weight, const std::string& op,
                             std::vector<std::string> options) {
  const Shape& shape = weight.shape();
  options.push_back(
      fmt::format("weight {{ input: 0 dim: [{}] }}", fmt::join(shape.begin(), shape.end(), ", ")));
  return Operator(op, options).Weights(Given(weight));
}

}  // namespace caffe::families
