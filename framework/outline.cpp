#include "framework/outline.hpp"

#include <algorithm>
#include <deque>
#include <type_traits>

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {
namespace {

template <typename Dtype>
LayerOutline SetUpAlone(const LayerParameter& param, const vector<TensorOutline>& inputs) {
  const shared_ptr<Layer<Dtype>> layer = LayerRegistry<Dtype>::CreateLayer(param);
  std::deque<Blob<Dtype>> blobs;
  Blobs<Dtype> bottom;
  for (const TensorOutline& input : inputs) {
    bottom.push_back(&blobs.emplace_back());
    bottom.back()->Resize(input.shape);
    bottom.back()->set_type(input.type);
  }
  const int usual = layer->ExactNumTopBlobs() >= 0 ? layer->ExactNumTopBlobs()
                                                   : std::max(layer->MinTopBlobs(), 1);
  Blobs<Dtype> top(param.top().empty() ? usual : param.top_size());
  std::generate(top.begin(), top.end(), [&] { return &blobs.emplace_back(); });
  layer->SetUp(bottom, top);

  LayerOutline outline;
  for (const Blob<Dtype>* output : top) {
    outline.outputs.push_back({output->dims(), output->type()});
  }
  for (const auto& weight : layer->blobs()) {
    outline.weights.push_back(weight->dims());
  }
  return outline;
}

}  // namespace

template <typename Dtype>
LayerOutline OutlineOf(const LayerParameter& param, const vector<TensorOutline>& inputs) {
  return At(fmt::format("layer \"{}\" ({})", param.name(), param.type()),
            [&] { return SetUpAlone<Dtype>(param, inputs); });
}

template <typename Dtype>
bool RunsOn(const string& type, Backend backend) {
  return LayerRegistry<Dtype>::Registry().count(type) > 0 &&
         (backend == Backend::kReference || std::is_same_v<Dtype, float>);
}

template <typename Dtype>
bool IsTunedFor(const string& type, Backend backend) {
  return backend != Backend::kReference && RunsOn<Dtype>(type, backend) &&
         LayerRegistry<Dtype>::Has(type, kTuned);
}

template LayerOutline OutlineOf<float>(const LayerParameter&, const vector<TensorOutline>&);
template LayerOutline OutlineOf<double>(const LayerParameter&, const vector<TensorOutline>&);
template bool RunsOn<float>(const string&, Backend);
template bool RunsOn<double>(const string&, Backend);
template bool IsTunedFor<float>(const string&, Backend);
template bool IsTunedFor<double>(const string&, Backend);

}  // namespace caffe
