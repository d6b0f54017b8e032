#include "framework/outline.hpp"

#include <algorithm>
#include <deque>
#include <type_traits>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "framework/rng.hpp"

namespace caffe {
namespace {

// Takes back all that this thread draws while it lives.
class RandomStateGuard {
 public:
  RandomStateGuard() = default;
  RandomStateGuard(const RandomStateGuard&) = delete;
  RandomStateGuard& operator=(const RandomStateGuard&) = delete;
  ~RandomStateGuard() {
    Caffe::random() = stream_;
    *caffe_rng() = twister_;
  }

 private:
  Random stream_ = Caffe::random();
  rng_t twister_ = *caffe_rng();
};

void CheckInPlace(const LayerParameter& param, const vector<TensorOutline>& inputs,
                  const vector<TensorOutline>& outputs) {
  const int pairs =
      std::min({param.bottom_size(), param.top_size(), static_cast<int>(inputs.size())});
  for (int i = 0; i < pairs; ++i) {
    const TensorOutline& from = inputs[i];
    const TensorOutline& to = outputs[i];
    const bool fits = from.shape.count() == to.shape.count() && from.type == to.type;
    DOPPIO_REQUIRE(
        fits || param.bottom(i) != param.top(i),
        "it cannot run in place, as it turns {} of {} into {} of {}. Give its top a new name.",
        from.shape, NameOf(from.type), to.shape, NameOf(to.type));
  }
}

template <typename Dtype>
LayerOutline SetUpAlone(const LayerParameter& param, const vector<TensorOutline>& inputs) {
  const RandomStateGuard undrawn;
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
  CheckInPlace(param, inputs, outline.outputs);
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
         (backend != Backend::kCpu || std::is_same_v<Dtype, float>);
}

template <typename Dtype>
bool RunsOn(const LayerParameter& param, const vector<TensorOutline>& inputs, Backend backend) {
  try {
    SetUpAlone<Dtype>(param, inputs);
  } catch (const Error&) {
    return false;
  }
  return RunsOn<Dtype>(param.type(), backend);
}

template <typename Dtype>
bool IsTunedFor(const string& type, Backend backend) {
  if (backend == Backend::kCuda) {
    return LayerRegistry<Dtype>::Has(type, kBuiltIn) && !LayerRegistry<Dtype>::Has(type, kOnHost);
  }
  return backend == Backend::kCpu && RunsOn<Dtype>(type, backend) &&
         LayerRegistry<Dtype>::Has(type, kTuned);
}

template LayerOutline OutlineOf<float>(const LayerParameter&, const vector<TensorOutline>&);
template LayerOutline OutlineOf<double>(const LayerParameter&, const vector<TensorOutline>&);
template bool RunsOn<float>(const string&, Backend);
template bool RunsOn<double>(const string&, Backend);
template bool RunsOn<float>(const LayerParameter&, const vector<TensorOutline>&, Backend);
template bool RunsOn<double>(const LayerParameter&, const vector<TensorOutline>&, Backend);
template bool IsTunedFor<float>(const string&, Backend);
template bool IsTunedFor<double>(const string&, Backend);

}  // namespace caffe
