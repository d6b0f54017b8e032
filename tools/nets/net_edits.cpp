#include "tools/nets/net_edits.hpp"

#include <utility>

#include "framework/layer_kinds.hpp"
#include "framework/net.hpp"
#include "models/deploy_net.hpp"
#include "tools/nets/data_shapes.hpp"

namespace caffe {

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
  NetParameter alone;
  *alone.mutable_state() = net.state();
  return AsDeployNet(std::move(net), [&](const LayerParameter& data_layer) {
    *alone.add_layer() = data_layer;
    return Net<float>(WithoutAbsentData(alone)).blob(data_layer.top(0)).dims();
  });
}

}  // namespace caffe
