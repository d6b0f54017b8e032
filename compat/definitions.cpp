#include "compat/definitions.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "io/prototxt.hpp"
#include "io/text/source_location.hpp"
#include "io/weights/binary_proto.hpp"

namespace caffe {
namespace {

bool HasLossWeight(const LayerParameter& layer) {
  return std::any_of(layer.loss_weight().begin(), layer.loss_weight().end(),
                     [](float weight) { return weight != 0; });
}

}  // namespace

void ReadNetParamsFromTextFileOrDie(const std::string& param_file, NetParameter* param) {
  *param = ReadNet(param_file);
  StripSourceLocations(param);
}

void ReadNetParamsFromBinaryFileOrDie(const std::string& param_file, NetParameter* param) {
  ReadBinaryProto(param_file, param);
  UpgradeNetAsNeeded(param_file, param);
}

void ReadSolverParamsFromTextFileOrDie(const std::string& param_file, SolverParameter* param) {
  *param = ReadSolver(param_file);
  StripSourceLocations(param);
}

bool NetNeedsUpgrade(const NetParameter& net_param) {
  return NetNeedsV0ToV1Upgrade(net_param) || NetNeedsV1ToV2Upgrade(net_param) ||
         NetNeedsDataUpgrade(net_param) || NetNeedsInputUpgrade(net_param) ||
         NetNeedsBatchNormUpgrade(net_param);
}

bool UpgradeNetAsNeeded(const std::string& param_file, NetParameter* param) {
  return At(param_file, [&] {
    const bool complete = UpgradeV0Layers(param);
    UpgradeNet(param);
    return complete;
  });
}

bool UpgradeSolverAsNeeded(const std::string& param_file, SolverParameter* param) {
  At(param_file, [&] { UpgradeSolverType(param); });
  return true;
}

bool UpgradeV0Net(const NetParameter& v0_net_param, NetParameter* net_param) {
  *net_param = v0_net_param;
  return UpgradeV0Layers(net_param);
}

void UpgradeV0PaddingLayers(const NetParameter& param, NetParameter* param_upgraded_pad) {
  *param_upgraded_pad = param;
  FoldV0PaddingLayers(param_upgraded_pad);
}

bool UpgradeV1Net(const NetParameter& v1_net_param, NetParameter* net_param) {
  *net_param = v1_net_param;
  UpgradeV1Layers(net_param);
  return true;
}

bool UpgradeV1LayerParameter(const V1LayerParameter& v1_layer_param, LayerParameter* layer_param) {
  *layer_param = UpgradeV1Layer(v1_layer_param);
  return !v1_layer_param.has_layer();
}

void InsertSplits(const NetParameter& param, NetParameter* param_split) {
  NetParameter split = WithSplits(param);
  auto written = param.layer().begin();
  for (LayerParameter& layer : *split.mutable_layer()) {
    if (written != param.layer().end() && written->name() == layer.name()) {
      if (HasLossWeight(*written) && !HasLossWeight(layer)) {
        layer.clear_loss_weight();
      }
      ++written;
    }
  }
  *param_split = std::move(split);
}

void ConfigureSplitLayer(const std::string& layer_name, const std::string& blob_name, int blob_idx,
                         int split_count, float loss_weight, LayerParameter* split_layer_param) {
  LayerParameter& split = *split_layer_param;
  split.Clear();
  split.set_name(SplitLayerName(layer_name, blob_name, blob_idx));
  split.set_type("Split");
  split.add_bottom(blob_name);
  for (int top = 0; top < split_count; ++top) {
    split.add_top(SplitBlobName(layer_name, blob_name, blob_idx, top));
    if (loss_weight != 0) {
      split.add_loss_weight(top == 0 ? loss_weight : 0);
    }
  }
}

}  // namespace caffe
