#include "models/cutting/backbone.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/option_blocks.hpp"
#include "models/cutting/trainable.hpp"
#include "models/cutting/trunk.hpp"
#include "models/families/tokens.hpp"

namespace caffe {
namespace {

const std::string& LastTop(const NetParameter& layers) { return layers.layer().rbegin()->top(0); }

// The layers that need no input but the images. They lack their weights, so they are cheap to copy.
// Only operators keep theirs, from which they may read sizes.
NetParameter SkeletonOf(const NetParameter& net, const std::string& images) {
  NetParameter skeleton;
  std::set<std::string> blobs = {images};
  const auto is_made = [&](const std::string& blob) { return blobs.count(blob) > 0; };
  for (LayerParameter layer : net.layer()) {
    if (!IsKind(layer, LayerKind::kInput) && layer.top_size() > 0 &&
        std::all_of(layer.bottom().begin(), layer.bottom().end(), is_made)) {
      blobs.insert(layer.top().begin(), layer.top().end());
      if (!layer.has_operator_param()) {
        google::protobuf::RepeatedPtrField<BlobProto>().Swap(layer.mutable_blobs());
      }
      *skeleton.add_layer() = std::move(layer);
    }
  }
  return skeleton;
}

// Older nets pool a whole map with a kernel of its size, which ties them to one size of image.
void PoolGlobally(const Survey& survey, NetParameter* layers) {
  for (LayerParameter& layer : *layers->mutable_layer()) {
    const PoolingParameter& pooling = layer.pooling_param();
    if (ReadsBlock(layer.type(), "pooling_param") && survey.IsVector(layer.top(0)) &&
        pooling.pad() == 0 &&
        std::max(pooling.kernel_size(), pooling.kernel_h()) >= survey.shape(layer.bottom(0))[2]) {
      PoolingParameter global;
      global.set_pool(pooling.pool());
      global.set_global_pooling(true);
      *layer.mutable_pooling_param() = global;
    }
  }
}

// The last cut at each stride, by stride.
std::map<int, int> MapsOf(const NetParameter& layers, const Survey& survey, int size,
                          bool is_transformer) {
  std::map<int, int> maps;
  const auto side_at = [&](int cut) { return survey.shape(layers.layer(cut).top(0))[2]; };
  for (const int cut : survey.cuts()) {
    if (!survey.IsMap(layers.layer(cut).top(0))) {
      continue;
    }
    // Unpadded convolutions lose a few pixels, but patches may have any size.
    const double ratio = std::max(1.0 * size / side_at(cut), 1.0);
    const int stride =
        static_cast<int>(is_transformer ? ratio : std::exp2(std::round(std::log2(ratio))));
    // One that has grown was only padded for the next convolution.
    if (maps.count(stride) == 0 || side_at(cut) <= side_at(maps[stride])) {
      maps[stride] = cut;
    }
  }
  return maps;
}

// The last cut that holds a token for each pixel of the map at `patches`, and perhaps a few more.
std::optional<int> TokensAfter(int patches, const NetParameter& layers, const Survey& survey) {
  const int64_t count = survey.shape(layers.layer(patches).top(0)).count(2);
  for (auto cut = survey.cuts().rbegin(); *cut > patches; ++cut) {
    const std::string& blob = layers.layer(*cut).top(0);
    if (survey.IsTokens(blob)) {
      DOPPIO_REQUIRE(survey.shape(blob)[1] >= count,
                     "its tokens \"{}\" do not lie on the grid of its patches.", blob);
      return *cut;
    }
  }
  return std::nullopt;
}

// The net at the size nearest to `*size` for which its weights have their usual shapes.
Survey SurveyNear(const NetParameter& layers, const ImagesBlob& images, int multiple, int* size) {
  constexpr int kStep = 32;
  Survey usual(layers, images, images.size);
  const int step = (kStep + multiple - 1) / multiple * multiple;
  *size = std::max((*size + multiple / 2) / multiple, 1) * multiple;
  for (; *size != images.size; *size += std::clamp(images.size - *size, -step, step)) {
    try {
      Survey survey(layers, images, *size);
      if (survey.weights() == usual.weights() &&
          survey.shape(LastTop(layers))[0] == Survey::kBatch) {
        return survey;
      }
    } catch (const Error&) {
      continue;  // It cannot take this size.
    }
  }
  return usual;
}

void Append(const builder::Graph& more, NetParameter* layers) {
  const builder::Graph graph = builder::From(LastTop(*layers)) << more;
  layers->mutable_layer()->MergeFrom(graph.Definition().layer());
}

// Continues `backbone->net` to a vector for each image. `side` is that of its patches, if it ends
// in tokens.
void EndInVector(const Shape& end, int64_t side, Backbone* backbone) {
  builder::Graph more;
  if (side > 0) {
    more << (end[1] > side * side ? families::ClassToken() : families::MeanOfTokens())
                .Named("backbone.pooled");
  } else if (end.rank() > 2) {
    more << builder::GlobalAveragePool().Named("backbone.pool")
         << builder::Flatten().Named("backbone.pooled");
  }
  Append(more, &backbone->net);
  backbone->pooled = LastTop(backbone->net);
}

}  // namespace

Backbone CutBackbone(const NetParameter& net, int size, Features features) {
  const ImagesBlob images = ImagesOf(net);
  NetParameter trunk = TrunkOf(SkeletonOf(net, images.name), images);
  const Survey usual(trunk, images, images.size);
  PoolGlobally(usual, &trunk);

  Backbone backbone = {{}, images.name, images.channels, size, {}, false, "", {}};
  backbone.is_transformer =
      std::any_of(trunk.layer().begin(), trunk.layer().end(),
                  [](const auto& each) { return each.has_attention_param(); });
  const bool pools = features == Features::kPooled;
  int last = trunk.layer_size() - 1;
  const std::map<int, int> maps = MapsOf(trunk, usual, images.size, backbone.is_transformer);
  std::optional<int> tokens;
  if (!pools || usual.IsTokens(LastTop(trunk))) {
    DOPPIO_REQUIRE(!maps.empty(), "it has no feature map that all of its later layers start from.");
    const int coarsest = maps.rbegin()->second;
    tokens = backbone.is_transformer ? TokensAfter(coarsest, trunk, usual) : std::nullopt;
    last = tokens.value_or(coarsest);
  }
  backbone.net = LayersUpTo(trunk, last);
  const int patch = backbone.is_transformer && !maps.empty() ? maps.rbegin()->first : 1;
  const Survey survey = SurveyNear(backbone.net, images, patch, &backbone.size);
  TakeWeightsForTraining(net, survey, &backbone.net);

  const Shape& end = survey.shape(LastTop(backbone.net));
  const int side = tokens ? backbone.size / patch : 0;
  if (pools) {
    EndInVector(end, side, &backbone);
  } else if (tokens) {
    Append(families::TokensAsMap("backbone.map", end[1] - side * side, side), &backbone.net);
    backbone.maps = {{LastTop(backbone.net), end.ToInts()[2], patch}};
  } else {
    for (const auto& [stride, cut] : maps) {
      const std::string& blob = trunk.layer(cut).top(0);
      backbone.maps.push_back({blob, usual.shape(blob).ToInts()[1], stride});
    }
  }
  backbone.net.set_name(net.name());
  return backbone;
}

}  // namespace caffe
