#include "report/sketch.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "framework/layer_kinds.hpp"

namespace caffe {
namespace {

std::string Lowered(std::string word) {
  std::transform(word.begin(), word.end(), word.begin(), [](char c) { return std::tolower(c); });
  return word;
}

std::string WindowLabel(std::vector<uint32_t> kernel, uint32_t stride) {
  if (kernel.size() == 1) {
    kernel.push_back(kernel[0]);
  }
  return fmt::format("{}{}", fmt::join(kernel, "×"), stride > 1 ? fmt::format(" /{}", stride) : "");
}

std::string ConvolutionOptions(const ConvolutionParameter& param) {
  std::vector<uint32_t> kernel(param.kernel_size().begin(), param.kernel_size().end());
  if (kernel.empty()) {
    kernel = {param.kernel_h(), param.kernel_w()};
  }
  const uint32_t stride = param.stride().empty() ? param.stride_h() : param.stride(0);
  const bool dilated = !param.dilation().empty() && param.dilation(0) > 1;
  return fmt::format("{}, {}{}{}", WindowLabel(kernel, stride), param.num_output(),
                     param.group() > 1 ? fmt::format(", {} groups", param.group()) : "",
                     dilated ? fmt::format(", dilated {}", param.dilation(0)) : "");
}

std::string PoolingOptions(const PoolingParameter& param) {
  const bool averages =
      param.pool() == PoolingParameter::AVE || param.pool() == PoolingParameter::AVE_EXC_PAD;
  const std::string method =
      averages ? "average" : Lowered(PoolingParameter::PoolMethod_Name(param.pool()));
  if (param.global_pooling()) {
    return "global " + method;
  }
  const uint32_t stride = param.strides().empty() ? std::max(param.stride(), param.stride_h())
                                                  : *param.strides().rbegin();
  std::vector<uint32_t> kernel(param.kernel_sizes().begin(), param.kernel_sizes().end());
  if (param.has_kernel_size()) {
    kernel = {param.kernel_size()};
  } else if (kernel.empty()) {
    kernel = {param.kernel_h(), param.kernel_w()};
  }
  return method + " " + WindowLabel(kernel, stride);
}

std::string MainOptions(const LayerParameter& layer) {
  if (layer.has_convolution_param()) {
    return ConvolutionOptions(layer.convolution_param());
  }
  if (layer.has_pooling_param()) {
    return PoolingOptions(layer.pooling_param());
  }
  if (IsKind(layer, LayerKind::kElementwiseMerge)) {
    return Lowered(EltwiseParameter::EltwiseOp_Name(layer.eltwise_param().operation()));
  }
  if (!layer.operator_param().weight().empty()) {
    const auto& sizes = layer.operator_param().weight(0).dim();
    return fmt::format("{}", fmt::join(sizes, "×"));
  }
  if (layer.has_python_param()) {
    return layer.python_param().layer();
  }
  if (layer.accuracy_param().top_k() > 1) {
    return fmt::format("top {}", layer.accuracy_param().top_k());
  }
  const uint32_t outputs =
      std::max({layer.inner_product_param().num_output(), layer.embed_param().num_output(),
                layer.recurrent_param().num_output()});
  return outputs > 0 ? std::to_string(outputs) : "";
}

bool IsIndexOrFlag(Element::Type type) {
  return type == Element::BOOL || type == Element::INT32 || type == Element::INT64;
}

// Leaves the axes and the sizes, but not the numbers that were learnt or measured, such as scales.
void RemoveNamesAndValues(OperatorParameter* param) {
  param->clear_capture();
  for (OperatorParameter::Constant& constant : *param->mutable_constant()) {
    constant.clear_floats();
    constant.clear_doubles();
    if (!IsIndexOrFlag(constant.dtype())) {
      constant.clear_ints();
    }
  }
  for (OperatorParameter::Attribute& attribute : *param->mutable_attribute()) {
    if (attribute.has_g()) {
      OperatorParameter::Graph bare;
      for (const OperatorParameter::Node& node : attribute.g().node()) {
        OperatorParameter& inner = *bare.add_node()->mutable_operator_param() =
            node.operator_param();
        RemoveNamesAndValues(&inner);
      }
      *attribute.mutable_g() = bare;
    }
  }
}

std::string StructureOf(LayerParameter layer) {
  for (const char* field : {"name", "bottom", "top", "param", "blobs", "include", "exclude",
                            "input_quantization", "source_location"}) {
    LayerParameter::GetReflection()->ClearField(
        &layer, LayerParameter::descriptor()->FindFieldByName(field));
  }
  RemoveNamesAndValues(layer.mutable_operator_param());
  return layer.SerializeAsString();
}

LayerSketch SketchOfLayer(const LayerParameter& layer) {
  LayerSketch sketch = {layer.name(),
                        layer.type(),
                        MainOptions(layer),
                        {layer.bottom().begin(), layer.bottom().end()},
                        {layer.top().begin(), layer.top().end()},
                        StructureOf(layer)};
  if (const OperatorParameter& param = layer.operator_param(); param.has_op()) {
    sketch.type = param.op();
    sketch.is_operator = true;
    sketch.reads_only_shapes = param.op() == "Shape" || param.op() == "Size";
    sketch.has_weights =
        std::any_of(param.weight().begin(), param.weight().end(),
                    [](const auto& weight) { return !IsIndexOrFlag(weight.dtype()); });
  }
  return sketch;
}

void AddSizes(const Net<float>& net, int index, LayerSketch* sketch) {
  Layer<float>& layer = *net.layers()[index];
  for (const Blob<float>* top : net.top_vecs()[index]) {
    if (top->shape_knowledge() != ShapeKnowledge::kNothing) {
      sketch->top_shapes.push_back(top->dims());
    }
  }
  for (const auto& weight : layer.blobs()) {
    sketch->parameters += weight->dims().count();
  }
  sketch->has_weights = sketch->has_weights && sketch->parameters > 0;
  sketch->flops = layer.Flops(net.bottom_vecs()[index], net.top_vecs()[index]);
}

}  // namespace

NetSketch SketchOf(const NetParameter& definition, const Net<float>* built) {
  NetSketch sketch = {definition.name(), {}};
  for (const LayerParameter& layer : definition.layer()) {
    sketch.layers.push_back(SketchOfLayer(layer));
  }
  // The net has the same layers in the same order, with splits between them.
  auto next = sketch.layers.begin();
  for (size_t i = 0; built != nullptr && i < built->layers().size(); ++i) {
    if (next != sketch.layers.end() && next->name == built->layer_names()[i]) {
      AddSizes(*built, i, &*next++);
    }
  }
  return sketch;
}

std::string ShapeLabel(const Shape& shape) {
  return fmt::format("{}", fmt::join(shape.begin(), shape.end(), "×"));
}

std::string Shortened(const std::string& text) {
  constexpr size_t kLongestLabel = 60;
  return text.size() <= kLongestLabel ? text : text.substr(0, kLongestLabel) + "…";
}

}  // namespace caffe
