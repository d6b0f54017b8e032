#include "finetune/detection/head.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <string>
#include <vector>

#include "base/check.hpp"
#include "finetune/head_layers.hpp"

namespace caffe::detection {
namespace {

using builder::AnyLayer;
using builder::Convolution;
using builder::From;
using builder::Graph;

constexpr int kPyramidChannels = 128;
// Finer maps than this cost much, and the input's size is chosen so that objects need none.
constexpr int kFinestStride = 7;
// No object is longer than this many places of the coarsest map.
constexpr int kPlacesAcross = 8;
constexpr int kPriorSideInPlaces = 4;
// Of every class at every place, at first. Higher, and the background would swamp the first steps.
constexpr float kFirstScore = 0.01F;
// With the usual 2, similar classes take longer to tell apart, and true scores stay nearer to 0.5.
constexpr double kFocalGamma = 0.5;

// A map of the pyramid. Its layers' names start with `name`.
struct Level {
  std::string name;
  std::string blob;
  int stride;
};

Level LevelAt(int stride, const char* stage) {
  const std::string name = fmt::format("head.s{}", stride);
  return {name, name + "." + stage, stride};
}

// The backbone's maps at one width, the finest first. Where it has none as fine or as coarse as is
// needed, as a transformer has not, they are made from the nearest.
std::vector<Level> AddInputs(const Backbone& backbone, Graph* graph) {
  DOPPIO_REQUIRE(!backbone.maps.empty(), "the model has no feature maps to find objects in.");
  std::vector<Level> levels;
  const auto add = [&](const std::string& from, const Convolution& convolution, int stride) {
    const Level level = LevelAt(stride, "input");
    *graph << From(from) << Normalized(convolution, level.blob);
    const bool is_finest = !levels.empty() && stride < levels.front().stride;
    levels.insert(is_finest ? levels.begin() : levels.end(), level);
  };
  for (const FeatureMap& map : backbone.maps) {
    if (map.stride >= kFinestStride || &map == &backbone.maps.back()) {
      add(map.blob, Convolution(kPyramidChannels, 1), map.stride);
    }
  }
  while (levels.front().stride >= 2 * kFinestStride) {
    add(levels.front().blob, builder::Deconvolution(kPyramidChannels, 2).Stride(2),
        levels.front().stride / 2);
  }
  while (levels.back().stride * kPlacesAcross < backbone.size) {
    add(levels.back().blob, Convolution(kPyramidChannels, 3).Stride(2).Pad(1),
        levels.back().stride * 2);
  }
  return levels;
}

// Adds each level to the next finer one, so that small objects are classed by deep features too.
void AddTopDownPath(std::vector<Level>* levels, Graph* graph) {
  for (auto fine = levels->rbegin() + 1; fine < levels->rend(); ++fine) {
    const AnyLayer enlarged = AnyLayer("Interp", "interp_param { align_corners: false }")
                                  .With(fine->blob)
                                  .Named(fine->name + ".from_above");
    *graph << From(std::prev(fine)->blob)
           << builder::Sum(enlarged, From(fine->blob)).Named(fine->name + ".sum");
    fine->blob = fine->name + ".sum";
  }
}

// All levels use the same filters, so that an object teaches them whatever its size.
Convolution SharedByLevels(const Convolution& convolution, const char* name) {
  return convolution.Options(fmt::format("param {{ name: 'head.{}' }}", name));
}

// (N, places * outputs), in the order of PriorBox's.
Graph ByPlace(const Convolution& convolution, const std::string& name) {
  return convolution.Weights(builder::Gaussian(0.01F)).Named(name)
         << AnyLayer("Permute", "permute_param { order: [0, 2, 3, 1] }").Named(name + ".by_place")
         << builder::Flatten().Named(name + ".flat");
}

// Ends in the blobs head.offsets, head.logits and head.priors.
void AddPredictions(const std::vector<Level>& levels, const Backbone& backbone, int classes,
                    Graph* graph) {
  const Convolution mix = Convolution(kPyramidChannels, 3).Pad(1);
  const Convolution score =
      Convolution(classes, 1).Bias(builder::Constant(std::log(kFirstScore / (1 - kFirstScore))));
  std::vector<Graph> offsets;
  std::vector<Graph> logits;
  std::vector<Graph> priors;
  for (const auto& [name, blob, stride] : levels) {
    const std::string features = name + ".conv2";
    *graph << From(blob) << Normalized(SharedByLevels(mix, "conv1"), name + ".conv1")
           << Normalized(SharedByLevels(mix, "conv2"), features);
    offsets.push_back(From(features)
                      << ByPlace(SharedByLevels(Convolution(4, 1), "offsets"), name + ".offsets"));
    logits.push_back(From(features) << ByPlace(SharedByLevels(score, "logits"), name + ".logits"));
    const std::string sizes =
        fmt::format("prior_box_param {{ min_size: {} variance: [0.25, 0.25, 0.5, 0.5] }}",
                    kPriorSideInPlaces * stride);
    priors.push_back(From(features)
                     << AnyLayer("PriorBox", sizes).With(backbone.input).Named(name + ".priors"));
  }
  *graph << builder::Concat(offsets).Named("head.offsets")
         << builder::Concat(logits).Named("head.logits")
         << builder::Concat(priors, 2).Named("head.priors");
}

// `rules` are further options for its layers.
Graph Detections(int classes, const std::string& rules) {
  const std::string options = fmt::format(
      "top: 'detections' detection_output_param {{ num_classes: {} background_label_id: -1 "
      "code_type: CENTER_SIZE clip: true confidence_threshold: 0.02 keep_top_k: 100 "
      "nms_param {{ nms_threshold: 0.5 top_k: 1000 }} }}",
      classes);
  return From("head.logits") << builder::Sigmoid().Named("head.scores").Options(rules)
                             << From("head.offsets")
                             << AnyLayer("DetectionOutput", options + rules)
                                    .With("head.scores")
                                    .With("head.priors")
                                    .Named("head.detections");
}

Graph CocoMetric(const char* name, int classes, const char* more_options) {
  const std::string options =
      fmt::format("top: '{}' detection_evaluate_param {{ num_classes: {} coco: true {} }}", name,
                  classes, more_options);
  return From("detections") << AnyLayer("DetectionEvaluate", options)
                                   .With(kTargetsBlob)
                                   .Named(fmt::format("head.{}", name))
                                   .OnlyIn(TEST);
}

}  // namespace

Head DetectionHead(const Backbone& backbone, int classes) {
  Head head;
  std::vector<Level> levels = AddInputs(backbone, &head.shared);
  AddTopDownPath(&levels, &head.shared);
  AddPredictions(levels, backbone, classes, &head.shared);
  const std::string loss =
      fmt::format("top: 'loss' dense_box_loss_param {{ num_classes: {} focal_gamma: {} }}", classes,
                  kFocalGamma);
  head.training << From("head.offsets")
                << AnyLayer("DenseBoxLoss", loss)
                       .With("head.logits")
                       .With("head.priors")
                       .With(kTargetsBlob)
                       .Named("head.loss")
                << Detections(classes, "include { phase: TEST }") << CocoMetric("mAP", classes, "")
                << CocoMetric("mAP50", classes, "overlap_threshold: 0.5");
  head.deployment = Detections(classes, "");
  return head;
}

}  // namespace caffe::detection
