#include "finetune/rates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "framework/layer_kinds.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace {

// The median, over the matrices and filters, of their root mean squares.
double UsualWeight(const NetParameter& net) {
  std::vector<double> sizes;
  for (const LayerParameter& layer : net.layer()) {
    const Tensor weights = layer.blobs().empty() ? Tensor() : DataOf(layer.blobs(0));
    if (weights.defined() && weights.shape().Trimmed().rank() >= 2) {
      const std::vector<float> values = weights.ToVector<float>();
      const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
      sizes.push_back(std::sqrt(squares / static_cast<double>(values.size())));
    }
  }
  std::sort(sizes.begin(), sizes.end());
  return sizes.empty() ? 0 : sizes[sizes.size() / 2];
}

}  // namespace

double BackboneRate(const Backbone& backbone) {
  const auto& layers = backbone.net.layer();
  const bool normalizes = std::any_of(
      layers.begin(), layers.end(),
      [](const LayerParameter& layer) { return IsKind(layer, LayerKind::kGathersStatistics); });
  const double share = backbone.is_transformer ? 1e-3 : normalizes ? 1e-2 : 2e-3;
  const double rate = std::clamp(share * UsualWeight(backbone.net), 1e-5, 1e-3);
  const double unit = std::pow(10, std::floor(std::log10(rate)));
  return std::round(rate / unit) * unit;
}

}  // namespace caffe
