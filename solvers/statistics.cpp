#include "solvers/statistics.hpp"

#include <set>

#include "framework/layer_kinds.hpp"

namespace caffe {

template <typename Dtype>
std::vector<int> StatisticsOf(const Net<Dtype>& net) {
  std::set<const Blob<Dtype>*> gathering;
  for (const auto& layer : net.layers()) {
    const bool gathers = IsKind(layer->layer_param(), LayerKind::kGathersStatistics);
    for (size_t i = 0; gathers && i < layer->blobs().size(); ++i) {
      gathering.insert(layer->blobs()[i].get());
    }
  }
  std::vector<int> ids;
  for (size_t id = 0; id < net.learnable_params().size(); ++id) {
    if (net.params_lr()[id] == 0 && gathering.count(net.learnable_params()[id]) > 0) {
      ids.push_back(static_cast<int>(id));
    }
  }
  return ids;
}

template std::vector<int> StatisticsOf(const Net<float>&);
template std::vector<int> StatisticsOf(const Net<double>&);

}  // namespace caffe
