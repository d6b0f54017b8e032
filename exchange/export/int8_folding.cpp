#include "exchange/export/int8_folding.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "exchange/onnx_tensor.hpp"
#include "framework/int8/rounding.hpp"

namespace caffe::to_onnx {
namespace {

class BatchNormFolder {
 public:
  BatchNormFolder(UniqueNames* names, onnx::GraphProto* graph) : names_(*names), graph_(*graph) {
    CountReaders(graph_);
    for (onnx::NodeProto& node : *graph_.mutable_node()) {
      makers_[node.output(0)] = &node;
    }
    for (onnx::TensorProto& constant : *graph_.mutable_initializer()) {
      constants_[constant.name()] = &constant;
    }
  }

  void TryToFold(onnx::NodeProto* norm) {
    onnx::NodeProto* const conv = Maker(norm->input(0), "Conv");
    if (conv == nullptr || readers_[norm->input(0)] != 1 || norm->output_size() != 1 ||
        readers_[conv->input(1)] != 1) {
      return;
    }
    const onnx::NodeProto* const input = Maker(conv->input(0), "DequantizeLinear");
    const onnx::NodeProto* const filters = Maker(conv->input(1), "DequantizeLinear");
    if (input == nullptr || filters == nullptr || !HasOwnSymmetricFilters(*filters)) {
      return;
    }
    const Tensor integers = FromOnnxTensor(*constants_.at(filters->input(0)), "").Clone();
    const auto count = static_cast<size_t>(integers.size(0));
    const Numbers input_scale = NumbersOf(input->input(1));
    Numbers scales = NumbersOf(filters->input(1));
    Numbers bias = conv->input_size() > 2 ? NumbersOf(conv->input(2)) : Numbers(count);
    const Numbers factor = NumbersOf(norm->input(1));
    const Numbers shift = NumbersOf(norm->input(2));
    const Numbers mean = NumbersOf(norm->input(3));
    const Numbers variance = NumbersOf(norm->input(4));
    if (input_scale.size() != 1 || scales.size() != count || bias.size() != count ||
        factor.size() != count || shift.size() != count || mean.size() != count ||
        variance.size() != count) {
      return;
    }
    const onnx::AttributeProto* const given = AttributeOf(*norm, "epsilon");
    const double epsilon = given != nullptr ? given->f() : 1e-5;
    for (size_t k = 0; k < count; ++k) {
      const double gain = factor[k] / std::sqrt(variance[k] + epsilon);
      scales[k] *= std::abs(gain);
      bias[k] = (bias[k] - mean[k]) * gain + shift[k];
      if (!(scales[k] >= kLeastWeightScale &&
            std::abs(bias[k]) <= kMaxQuantizedBias * scales[k] * input_scale[0])) {
        return;
      }
      int8_t* const filter = integers.data<int8_t>() + k * integers.shape().count(1);
      if (gain < 0) {
        std::transform(filter, filter + integers.shape().count(1), filter, std::negate());
      }
    }
    Store(integers, filters->input(0), constants_.at(filters->input(0)));
    Store(AsFloats(scales), filters->input(1), constants_.at(filters->input(1)));
    conv->mutable_input()->DeleteSubrange(2, conv->input_size() - 2);
    conv->add_input(names_.Take(conv->name() + "/bias"));
    Store(AsFloats(bias), conv->input(2), graph_.add_initializer());
    conv->mutable_output(0)->swap(*norm->mutable_output(0));
    norm->clear_input();
  }

 private:
  using Numbers = std::vector<double>;

  static const onnx::AttributeProto* AttributeOf(const onnx::NodeProto& node, const char* name) {
    const auto found = std::find_if(node.attribute().begin(), node.attribute().end(),
                                    [&](const auto& each) { return each.name() == name; });
    return found != node.attribute().end() ? &*found : nullptr;
  }

  static Tensor AsFloats(const Numbers& numbers) {
    return Tensor::FromVector({static_cast<int64_t>(numbers.size())}, numbers)
        .To(ElementType::kFloat32);
  }

  static void Store(const Tensor& value, const std::string& name, onnx::TensorProto* constant) {
    (*constant = ToOnnxTensor(value)).set_name(name);
  }

  void CountReaders(const onnx::GraphProto& graph) {
    for (const onnx::NodeProto& node : graph.node()) {
      for (const std::string& input : node.input()) {
        ++readers_[input];
      }
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        CountReaders(attribute.g());
      }
    }
    for (const onnx::ValueInfoProto& output : graph.output()) {
      ++readers_[output.name()];
    }
  }

  onnx::NodeProto* Maker(const std::string& value, const char* type) const {
    const auto found = makers_.find(value);
    return found != makers_.end() && found->second->op_type() == type ? found->second : nullptr;
  }

  // None unless the value is a constant, or a vector of constant steps with zero points of 0.
  Numbers NumbersOf(const std::string& value) const {
    if (const auto found = constants_.find(value); found != constants_.end()) {
      return FromOnnxTensor(*found->second, "").ToVector<double>();
    }
    const onnx::NodeProto* const maker = Maker(value, "DequantizeLinear");
    if (maker == nullptr || !HasZeroPointsOfZero(*maker)) {
      return {};
    }
    Numbers steps = NumbersOf(maker->input(0));
    const Numbers scales = NumbersOf(maker->input(1));
    if (scales.size() != steps.size()) {
      return {};
    }
    std::transform(steps.begin(), steps.end(), scales.begin(), steps.begin(), std::multiplies());
    return steps;
  }

  bool HasZeroPointsOfZero(const onnx::NodeProto& node) const {
    const Numbers zeros = node.input_size() > 2 ? NumbersOf(node.input(2)) : Numbers{0};
    return !zeros.empty() && zeros == Numbers(zeros.size());
  }

  // Whether they can be scaled and negated one by one, with no effect on another node.
  bool HasOwnSymmetricFilters(const onnx::NodeProto& node) const {
    const auto is_own = [&](int input) {
      return constants_.count(node.input(input)) > 0 && readers_.at(node.input(input)) == 1;
    };
    const onnx::AttributeProto* const axis = AttributeOf(node, "axis");
    if (!is_own(0) || !is_own(1) || axis == nullptr || axis->i() != 0 ||
        constants_.at(node.input(0))->data_type() != onnx::TensorProto::INT8 ||
        !HasZeroPointsOfZero(node)) {
      return false;
    }
    const Numbers integers = NumbersOf(node.input(0));
    return std::count(integers.begin(), integers.end(), INT8_MIN) == 0;
  }

  UniqueNames& names_;
  onnx::GraphProto& graph_;
  std::unordered_map<std::string, int> readers_;
  std::unordered_map<std::string, onnx::NodeProto*> makers_;
  std::unordered_map<std::string, onnx::TensorProto*> constants_;
};

}  // namespace

void FoldBatchNormsIntoInt8(UniqueNames* names, onnx::GraphProto* graph) {
  BatchNormFolder folder(names, graph);
  for (onnx::NodeProto& node : *graph->mutable_node()) {
    if (node.op_type() == "BatchNormalization") {
      folder.TryToFold(&node);
    }
  }
}

}  // namespace caffe::to_onnx
