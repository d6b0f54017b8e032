#include "exchange/deploy.hpp"

#include <algorithm>
#include <utility>

#include "framework/definition/filter.hpp"
#include "io/prototxt.hpp"
#include "io/text/upgrade.hpp"

namespace caffe {

NetParameter DeployLayersOf(NetParameter net) {
  UpgradeNet(&net);
  net.mutable_state()->set_phase(TEST);
  net = FilterByState(std::move(net));
  net.clear_state();
  for (LayerParameter& layer : *net.mutable_layer()) {
    layer.clear_include();
    layer.clear_exclude();
    layer.clear_phase();
  }
  return net;
}

void WriteDeployLayers(NetParameter layers, const std::string& path) {
  if (std::any_of(layers.preprocessing().begin(), layers.preprocessing().end(),
                  [](const Preprocessing& each) { return each.has_mean(); })) {
    layers.clear_preprocessing();
  }
  WritePrototxt(layers, path);
}

}  // namespace caffe
