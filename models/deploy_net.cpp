#include "models/deploy_net.hpp"

#include <algorithm>
#include <set>

#include "framework/layer_kinds.hpp"
#include "solvers/preprocessing.hpp"

namespace caffe {

NetParameter AsDeployNet(NetParameter net, FunctionRef<Shape(const LayerParameter&)> shape_of) {
  const auto is_input = [](const LayerParameter& layer) {
    return IsKind(layer, LayerKind::kInput);
  };
  const auto images = std::find_if(net.layer().begin(), net.layer().end(), PreparesImages);
  if (images == net.layer().end() ||
      std::any_of(net.layer().begin(), net.layer().end(), is_input)) {
    return net;
  }
  const Shape shape = shape_of(*images);
  google::protobuf::RepeatedPtrField<LayerParameter> kept;
  LayerParameter& input = *kept.Add();
  input.set_name(images->name());
  input.set_type("Input");
  input.add_top(images->top(0));
  input.mutable_input_param()->add_shape()->mutable_dim()->Add(shape.begin(), shape.end());
  std::set<string> blobs = {images->top(0)};
  const auto is_made = [&](const string& blob) { return blobs.count(blob) > 0; };
  for (const LayerParameter& layer : net.layer()) {
    const bool reads_data = PreparesImages(layer) || IsKind(layer, LayerKind::kSource);
    if (!reads_data && std::all_of(layer.bottom().begin(), layer.bottom().end(), is_made)) {
      *kept.Add() = layer;
      blobs.insert(layer.top().begin(), layer.top().end());
    }
  }
  net.mutable_layer()->Swap(&kept);
  return net;
}

}  // namespace caffe
