// A backward pass that says when it is done with each weight.
#include <algorithm>
#include <unordered_map>

#include "framework/net.hpp"
#include "framework/running/runner.hpp"

namespace caffe {

template <typename Dtype>
void Net<Dtype>::BackwardReporting(const std::function<void(int)>& finished, bool factored) {
  if (watched()) {
    Backward();
    for (size_t weight = 0; weight < learnable_params_.size(); ++weight) {
      finished(weight);
    }
    return;
  }
  const vector<vector<int>> by_layer = WeightsFinishedByLayer();
  int next = last_layer();
  const auto report = [&](int lowest) {
    for (; next >= lowest; --next) {
      std::for_each(by_layer[next].begin(), by_layer[next].end(), std::cref(finished));
    }
  };
  runner_->Backward(last_layer(), 0, report, RoleIf(factored, kFactored));
}

// It goes by memory rather than by name, as a program may tie weights with ShareData. A user's
// layer may read any weight, so none is finished before the last of those has run.
template <typename Dtype>
vector<vector<int>> Net<Dtype>::WeightsFinishedByLayer() const {
  std::unordered_map<const SyncedMemory*, int> first_user;
  int first_unknown = last_layer();
  for (int layer = last_layer(); layer >= 0; --layer) {
    for (const auto& weight : parts_.layers[layer]->blobs()) {
      first_user[weight->data().get()] = layer;
      first_user[weight->diff().get()] = layer;
    }
    if (runner_->backward().layers[layer] && !parts_.facts[layer].built_in) {
      first_unknown = layer;
    }
  }
  vector<vector<int>> by_layer(parts_.layers.size());
  for (size_t i = 0; i < learnable_params_.size(); ++i) {
    const Blob<Dtype>& weight = *learnable_params_[i];
    const int layer =
        std::min({first_user[weight.data().get()], first_user[weight.diff().get()], first_unknown});
    by_layer[layer].push_back(i);
  }
  return by_layer;
}

}  // namespace caffe
