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
  const std::string method = param.pool() == PoolingParameter::AVE
                                 ? "average"
                                 : Lowered(PoolingParameter::PoolMethod_Name(param.pool()));
  if (param.global_pooling()) {
    return "global " + method;
  }
  const uint32_t stride = std::max(param.stride(), param.stride_h());
  return method + " " +
         (param.has_kernel_size() ? WindowLabel({param.kernel_size()}, stride)
                                  : WindowLabel({param.kernel_h(), param.kernel_w()}, stride));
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

void AddSizes(const Net<float>& net, int index, LayerSketch* sketch) {
  Layer<float>& layer = *net.layers()[index];
  for (const Blob<float>* top : net.top_vecs()[index]) {
    sketch->top_shapes.push_back(top->dims());
  }
  for (const auto& weight : layer.blobs()) {
    sketch->parameters += weight->dims().count();
  }
  sketch->flops = layer.Flops(net.bottom_vecs()[index], net.top_vecs()[index]);
}

}  // namespace

NetSketch SketchOf(const NetParameter& definition, const Net<float>* built) {
  NetSketch sketch = {definition.name(), {}};
  for (const LayerParameter& layer : definition.layer()) {
    sketch.layers.push_back({layer.name(),
                             layer.type(),
                             MainOptions(layer),
                             {layer.bottom().begin(), layer.bottom().end()},
                             {layer.top().begin(), layer.top().end()}});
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

}  // namespace caffe
