#include "framework/int8/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"
#include "framework/int8/rounding.hpp"
#include "framework/layer_kinds.hpp"

namespace caffe {
namespace {

bool PassesElementsOn(const LayerParameter& layer) {
  return IsKind(layer, LayerKind::kFanOut) || IsKind(layer, LayerKind::kReshape) ||
         IsKind(layer, LayerKind::kSelection) || IsKind(layer, LayerKind::kConcatenation);
}

// For each layer, a number for the elements that it reads. It is the same where layers that only
// pass elements on lie between two.
template <typename Dtype>
vector<int> SourcesOfInputs(const Net<Dtype>& net) {
  vector<int> of_blobs(net.blobs().size());
  vector<int> of_layers;
  int next = 0;
  for (int layer = 0; layer < static_cast<int>(net.layers().size()); ++layer) {
    const LayerParameter& param = net.layers()[layer]->layer_param();
    const vector<int>& bottoms = net.bottom_ids(layer);
    const int source = bottoms.empty() ? next++ : of_blobs[bottoms[0]];
    of_layers.push_back(source);
    if (IsKind(param, LayerKind::kConcatenation) || IsKind(param, LayerKind::kQuantizable)) {
      for (const int bottom : bottoms) {
        const int joined = of_blobs[bottom];
        std::replace(of_blobs.begin(), of_blobs.end(), joined, source);
        std::replace(of_layers.begin(), of_layers.end(), joined, source);
      }
    }
    for (const int top : net.top_ids(layer)) {
      of_blobs[top] = PassesElementsOn(param) ? source : next++;
    }
  }
  return of_layers;
}

}  // namespace

template <typename Dtype>
bool IsShared(const Blob<Dtype>& weight, const Net<Dtype>& net) {
  return std::count_if(net.params().begin(), net.params().end(),
                       [&](const auto& other) { return other->data() == weight.data(); }) > 1;
}

// Each user of shared filters would need its own rounding of the input.
template <typename Dtype>
vector<int> Int8Candidates(const Net<Dtype>& net) {
  vector<int> layers;
  for (int i = 0; i < static_cast<int>(net.layers().size()); ++i) {
    Layer<Dtype>& layer = *net.layers()[i];
    const LayerParameter& param = layer.layer_param();
    if (IsKind(param, LayerKind::kQuantizable) && !IsShared(*layer.blobs()[0], net) &&
        GainsFromInt8(layer.blobs()[0]->dims()[1 - FilterAxisOf(param)],
                      param.convolution_param().group())) {
      layers.push_back(i);
    }
  }
  return layers;
}

template <typename Dtype>
Calibration<Dtype>::Calibration(Net<Dtype>* net, const vector<int>& layers) : net_(*net) {
  const vector<int> sources = SourcesOfInputs(net_);
  for (const int layer : layers) {
    watched_[layer] = {sources[layer]};
    histograms_.try_emplace(sources[layer]);
  }
}

template <typename Dtype>
void Calibration<Dtype>::Observe() {
  for (int layer = 0; layer < static_cast<int>(net_.layers().size()); ++layer) {
    if (watched_.count(layer) > 0) {
      for (const Blob<Dtype>* bottom : net_.bottom_vecs()[layer]) {
        Record(layer, bottom->tensor());
      }
    }
    net_.ForwardFromTo(layer, layer);
  }
}

template <typename Dtype>
void Calibration<Dtype>::RequireFiniteInputs() const {
  if (!has_finite_inputs()) {
    InLayer(net_.layers()[overflowed_]->layer_param(),
            [] { Fail("the samples give it an input that is infinite or NaN."); });
  }
}

template <typename Dtype>
void Calibration<Dtype>::RequireSomeInput() const {
  const auto& [layer, first] = *watched_.begin();
  if (has_finite_inputs() && histograms_.at(first.source).has_only_zeros()) {
    InLayer(net_.layers()[layer]->layer_param(), [] {
      Fail("the samples give it only zeros, which show no range. Give typical inputs.");
    });
  }
}

template <typename Dtype>
void Calibration<Dtype>::Record(int layer, const Tensor& input) {
  Watched& watched = watched_.at(layer);
  vector<float> values = input.ToVector<float>();
  for (float& value : values) {
    if (!std::isfinite(value)) {
      overflowed_ = has_finite_inputs() ? layer : overflowed_;
      value = 0;
    }
  }
  histograms_.at(watched.source).Add(values.data(), input.count());

  const LayerParameter& param = net_.layers()[layer]->layer_param();
  const Shape& weights = net_.layers()[layer]->blobs()[0]->dims();
  const int64_t channels = weights[1 - FilterAxisOf(param)] * param.convolution_param().group();
  const int64_t pixels = input.shape().count(std::max(input.rank() - (weights.rank() - 2), 0));
  watched.sums.resize(channels);
  watched.terms += input.count() / channels;
  for (int64_t first = 0; first < input.count(); first += pixels) {
    watched.sums[first / pixels % channels] +=
        std::accumulate(values.begin() + first, values.begin() + first + pixels, 0.0);
  }
}

template <typename Dtype>
std::map<int, Quantization> Calibration<Dtype>::InputQuantizations() const {
  std::map<int, Quantization> by_source;
  for (const auto& [source, histogram] : histograms_) {
    by_source[source] = histogram.BestQuantization();
  }
  std::map<int, Quantization> by_layer;
  for (const auto& [layer, watched] : watched_) {
    by_layer[layer] = by_source.at(watched.source);
  }
  return by_layer;
}

template <typename Dtype>
vector<double> Calibration<Dtype>::MeanInput(int layer) const {
  const Watched& watched = watched_.at(layer);
  vector<double> means = watched.sums;
  for (double& mean : means) {
    mean /= static_cast<double>(std::max<int64_t>(watched.terms, 1));
  }
  return means;
}

template bool IsShared(const Blob<float>&, const Net<float>&);
template bool IsShared(const Blob<double>&, const Net<double>&);
template vector<int> Int8Candidates(const Net<float>&);
template vector<int> Int8Candidates(const Net<double>&);
template class Calibration<float>;
template class Calibration<double>;

}  // namespace caffe
