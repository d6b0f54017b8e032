#include "tools/nets/net_edits.hpp"

#include <algorithm>
#include <set>

#include "framework/layer_kinds.hpp"
#include "solvers/preprocessing.hpp"
#include "tools/nets/data_shapes.hpp"

namespace caffe {
namespace {

LayerParameter InputInPlaceOf(const LayerParameter& data_layer, const NetState& state) {
  NetParameter alone;
  *alone.mutable_state() = state;
  *alone.add_layer() = data_layer;
  const Shape shape = Net<float>(WithoutAbsentData(alone)).blob(data_layer.top(0)).dims();
  LayerParameter input;
  input.set_name(data_layer.name());
  input.set_type("Input");
  input.add_top(data_layer.top(0));
  input.mutable_input_param()->add_shape()->mutable_dim()->Add(shape.begin(), shape.end());
  return input;
}

}  // namespace

NetParameter WithoutWriters(NetParameter net) {
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (IsKind(layer, LayerKind::kFileWriter)) {
      layer.set_type("Silence");
      layer.clear_hdf5_output_param();
    }
    if (layer.has_detection_output_param()) {
      layer.mutable_detection_output_param()->clear_save_output_param();
    }
  }
  return net;
}

NetParameter AsDeployNet(NetParameter net) {
  const auto is_input = [](const LayerParameter& layer) {
    return IsKind(layer, LayerKind::kInput);
  };
  const auto images = std::find_if(net.layer().begin(), net.layer().end(), PreparesImages);
  if (images == net.layer().end() ||
      std::any_of(net.layer().begin(), net.layer().end(), is_input)) {
    return net;
  }
  google::protobuf::RepeatedPtrField<LayerParameter> kept;
  *kept.Add() = InputInPlaceOf(*images, net.state());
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
