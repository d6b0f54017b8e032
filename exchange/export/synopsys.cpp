// The layers of Synopsys's fork that are ONNX's operators. Those that resize are in resampling.cpp.
#include <algorithm>

#include "exchange/export/data_format.hpp"
#include "exchange/export/layer_view.hpp"
#include "layers/forks/synopsys/axis_layers.hpp"

namespace caffe::to_onnx {
namespace {

Names ExportNamesake(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op(layer.param.type(), {layer.bottoms[0].name, layer.bottoms[1].name})};
}

Names ExportDepthToSpace(const LayerView& layer, GraphWriter& graph) {
  const DepthToSpaceParameter& param = layer.param.depth_to_space_param();
  const Attributes attributes = {{"blocksize", param.block_size()},
                                 {"mode", param.data_format() == "CRD" ? "CRD" : "DCR"}};
  const auto moved = [&](const Value& x) { return graph.Op("DepthToSpace", {x.name}, attributes); };
  return {OnImages(param.data_format(), layer.x(), moved, graph)};
}

Names ExportSpaceToDepth(const LayerView& layer, GraphWriter& graph) {
  const SpaceToDepthParameter& param = layer.param.space_to_depth_param();
  const auto moved = [&](const Value& x) {
    return graph.Op("SpaceToDepth", {x.name}, {{"blocksize", param.block_size()}});
  };
  return {OnImages(param.data_format(), layer.x(), moved, graph)};
}

Names ExportPad(const LayerView& layer, GraphWriter& graph) {
  const PadParameter& param = layer.param.pad_param();
  std::vector<int64_t> pads;
  for (const int end : {0, 1}) {
    for (int i = end; i < param.paddings_size(); i += 2) {
      pads.push_back(param.paddings(i));
    }
  }
  return {graph.Op("Pad",
                   {layer.x().name, graph.Integers(pads), graph.Scalar(param.constant_values())})};
}

Names ExportSqueeze(const LayerView& layer, GraphWriter& graph) {
  const SqueezeParameter& param = layer.param.squeeze_param();
  const Value& x = layer.exact[0];
  const auto is_free = [&](int axis) { return x.shape[x.shape.Axis(axis)] == kFree; };
  if (param.axis().empty() ? x.Merged(0) == kFree
                           : std::any_of(param.axis().begin(), param.axis().end(), is_free)) {
    throw NeedsFixedSize();
  }
  const Shape axes = SqueezedAxes(param, x.shape);
  return {axes.rank() == 0 ? x.name : graph.Squeeze(x.name, axes)};
}

Names ExportExpandDims(const LayerView& layer, GraphWriter& graph) {
  const Value& x = layer.exact[0];
  const Shape axes = AddedAxes(layer.param.expand_dims_nd_param(), x.rank());
  return {axes.rank() == 0 ? x.name : graph.Unsqueeze(x.name, axes)};
}

const ExporterRegistration kSynopsysExporters({
    {"Add", ExportNamesake},
    {"DepthToSpace", ExportDepthToSpace},
    {"Div", ExportNamesake},
    {"ExpandDimsND", ExportExpandDims},
    {"Mul", ExportNamesake},
    {"Pad", ExportPad},
    {"SpaceToDepth", ExportSpaceToDepth},
    {"Squeeze", ExportSqueeze},
    {"Sub", ExportNamesake},
});

}  // namespace
}  // namespace caffe::to_onnx
