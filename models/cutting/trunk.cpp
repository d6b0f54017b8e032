#include "models/cutting/trunk.hpp"

#include <algorithm>
#include <optional>

#include "base/check.hpp"
#include "exchange/cut.hpp"
#include "framework/layer_kinds.hpp"
#include "models/finetuned_folder.hpp"

namespace caffe {
namespace {

// The last layer before position `end` that writes `blob`, or -1.
int LastWriterOf(const std::string& blob, const NetParameter& layers, int end) {
  while (--end >= 0 &&
         std::count(layers.layer(end).top().begin(), layers.layer(end).top().end(), blob) == 0) {
  }
  return end;
}

// `layers` lead to one vector. A last matrix that is on a residual branch is no classifier.
std::optional<int> ClassifierOf(const NetParameter& layers, const Survey& survey) {
  const auto is_matrix = [](const Shape& weight) { return weight.Trimmed().rank() >= 2; };
  for (int i = layers.layer_size() - 1; i >= 0; --i) {
    const std::vector<Shape>& weights = survey.weights()[i];
    if (IsKind(layers.layer(i), LayerKind::kQuantizable) ||
        std::any_of(weights.begin(), weights.end(), is_matrix)) {
      const bool is_cut = std::count(survey.cuts().begin(), survey.cuts().end(), i) > 0;
      return is_cut ? std::optional(i) : std::nullopt;
    }
  }
  return std::nullopt;
}

// The last layer that gives the widest of the coarsest maps, or -1.
int CoarsestMapOf(const NetParameter& layers, const Survey& survey) {
  int found = -1;
  std::pair<int64_t, int64_t> best = {INT64_MIN, 0};
  for (int i = 0; i < layers.layer_size(); ++i) {
    if (layers.layer(i).top_size() > 0 && survey.IsMap(layers.layer(i).top(0))) {
      const Shape& map = survey.shape(layers.layer(i).top(0));
      if (const std::pair rank(-map[2], map[1]); rank >= best) {
        best = rank;
        found = i;
      }
    }
  }
  return found;
}

}  // namespace

NetParameter LayersUpTo(const NetParameter& layers, int last) {
  DOPPIO_REQUIRE(last >= 0 && layers.layer(last).top_size() > 0,
                 "no layer before its head gives features of the images.");
  NetParameter first;
  first.mutable_layer()->Add(layers.layer().begin(), layers.layer().begin() + last + 1);
  return CutAt(std::move(first), {layers.layer(last).top(0)});
}

NetParameter TrunkOf(const NetParameter& layers, const ImagesBlob& images) {
  for (int i = 0; i < layers.layer_size(); ++i) {
    if (layers.layer(i).name().rfind(kHeadPrefix, 0) == 0) {
      return LayersUpTo(layers, i - 1);
    }
  }
  NetParameter path = LayersUpTo(layers, layers.layer_size() - 1);
  const Survey survey(path, images, images.size);
  const std::string& output = path.layer().rbegin()->top(0);
  if (survey.IsVector(output)) {
    const std::optional<int> classifier = ClassifierOf(path, survey);
    return classifier ? LayersUpTo(path, LastWriterOf(path.layer(*classifier).bottom(0), path,
                                                      *classifier))
                      : path;
  }
  const bool ends_in_tokens =
      survey.IsTokens(output) &&
      std::any_of(path.layer().begin(), path.layer().end(),
                  [](const LayerParameter& layer) { return layer.has_attention_param(); });
  return ends_in_tokens ? path : LayersUpTo(path, CoarsestMapOf(path, survey));
}

}  // namespace caffe
