#include "exchange/import/inputs.hpp"

#include <algorithm>
#include <set>

#include "base/check.hpp"
#include "exchange/onnx_tensor.hpp"

namespace caffe::from_onnx {
namespace {

// "batch x 3 x ? x ?".
std::string DescribeSizes(const onnx::ValueInfoProto& info) {
  std::vector<std::string> sizes;
  for (const auto& size : info.type().tensor_type().shape().dim()) {
    const std::string open = size.dim_param().empty() ? "?" : size.dim_param();
    sizes.push_back(size.dim_value() > 0 ? std::to_string(size.dim_value()) : open);
  }
  return sizes.empty() ? "()" : fmt::format("{}", fmt::join(sizes, " x "));
}

ModelInput InputAsDeclared(const onnx::ValueInfoProto& info, ElementType type) {
  DOPPIO_REQUIRE(info.type().tensor_type().has_shape(),
                 "the model gives it no shape. Give one, as in --input_shape={}=1x3x224x224.",
                 info.name());
  const Shape declared = DeclaredShape(info);
  const bool assumes_batch = declared.rank() > 0 && declared[0] == kOpenSize;
  const Shape shape = assumes_batch ? declared.With(0, 1) : declared;
  std::vector<int64_t> example(shape.begin(), shape.end());
  std::replace(example.begin(), example.end(), kOpenSize, int64_t{224});
  DOPPIO_REQUIRE(std::count(shape.begin(), shape.end(), kOpenSize) == 0,
                 "it is {}. Give the sizes that are open, as in --input_shape={}={}.",
                 DescribeSizes(info), info.name(), fmt::join(example, "x"));
  return {info.name(), type, shape, declared};
}

ModelInput InputFor(const onnx::ValueInfoProto& info, const Shape* given) {
  DOPPIO_REQUIRE(info.type().has_tensor_type(), "it is not a tensor.");
  const ElementType type = FromOnnxType(info.type().tensor_type().elem_type());
  if (given == nullptr) {
    return InputAsDeclared(info, type);
  }
  DOPPIO_REQUIRE(
      !info.type().tensor_type().has_shape() || given->rank() == DeclaredShape(info).rank(),
      "it is {}, so --input_shape cannot make it {}.", DescribeSizes(info), *given);
  return {info.name(), type, *given, DeclaredShape(info)};
}

}  // namespace

Shape DeclaredShape(const onnx::ValueInfoProto& info) {
  Shape shape;
  for (const auto& size : info.type().tensor_type().shape().dim()) {
    shape.Append(size.dim_value() > 0 ? size.dim_value() : kOpenSize);
  }
  return shape;
}

std::vector<ModelInput> InputsOf(const onnx::GraphProto& graph,
                                 std::map<std::string, Shape> given) {
  // Before IR version 4, the weights are listed as inputs too.
  std::set<std::string> constants;
  for (const onnx::TensorProto& stored : graph.initializer()) {
    constants.insert(stored.name());
  }
  std::vector<std::string> names;
  for (const onnx::ValueInfoProto& info : graph.input()) {
    if (constants.count(info.name()) == 0) {
      names.push_back(info.name());
    }
  }
  for (const auto& [name, shape] : given) {
    DOPPIO_REQUIRE(
        std::count(names.begin(), names.end(), name) > 0 || (name.empty() && !names.empty()),
        "the model has no input \"{}\". Its inputs are \"{}\".", name, fmt::join(names, "\", \""));
  }
  std::vector<ModelInput> inputs;
  for (const onnx::ValueInfoProto& info : graph.input()) {
    if (constants.count(info.name()) == 0) {
      const auto shape = given.extract(given.count(info.name()) > 0 ? info.name() : "");
      inputs.push_back(At(fmt::format("the input \"{}\"", info.name()), [&] {
        return InputFor(info, shape.empty() ? nullptr : &shape.mapped());
      }));
    }
  }
  return inputs;
}

}  // namespace caffe::from_onnx
