#include "layers/forks/yolo/yolo_output_layers.hpp"

#include <cmath>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/detections.hpp"

namespace caffe {
namespace {

// What is above this is at least `limit`.
float JustBelow(float limit) { return std::nextafter(limit, -HUGE_VALF); }

// What both versions ask of their bottoms and options. The rules have no anchors yet.
template <typename Options>
kernels::GridRules GridRulesOf(const Options& param, const graph::Values& maps) {
  DOPPIO_REQUIRE(param.num_classes() > 0 && param.num_box() > 0,
                 "num_classes and num_box are {} and {}. Set both to 1 or more.",
                 param.num_classes(), param.num_box());
  DOPPIO_REQUIRE(param.nms_threshold() > 0, "nms_threshold is {}, but must be above 0.",
                 param.nms_threshold());
  const int64_t per_box = int64_t{5} + param.num_classes();
  for (const graph::Value& map : maps) {
    DOPPIO_REQUIRE(
        map.rank() == 4 && map.size(1) % per_box == 0 && map.size(1) / per_box == param.num_box(),
        "num_box and num_classes ask for maps of {} x (5 + {}) channels, but a bottom is {}.",
        param.num_box(), param.num_classes(), map.shape());
    DOPPIO_REQUIRE(map.size(0) == maps[0].size(0),
                   "its bottoms must have one batch size, but two of them are {} and {}.",
                   maps[0].shape(), map.shape());
  }
  kernels::GridRules rules = {};
  rules.least_score = param.confidence_threshold();
  rules.most_overlap = JustBelow(param.nms_threshold());
  return rules;
}

// `biases` are in units of which `cell` make the side of a cell.
kernels::GridAnchor AnchorAt(const google::protobuf::RepeatedField<float>& biases, int64_t index,
                             float cell) {
  DOPPIO_REQUIRE(2 * index + 1 < biases.size(),
                 "it has {} biases, but needs {} or more: a width and a height for each anchor.",
                 biases.size(), 2 * index + 2);
  const auto first = static_cast<int>(2 * index);
  return {biases[first] / cell, biases[first + 1] / cell};
}

}  // namespace

template <typename Dtype>
void YoloDetectionOutputLayer<Dtype>::Lower(Lowering& g) {
  const YoloDetectionOutputParameter& param = this->layer_param_.yolo_detection_output_param();
  DOPPIO_REQUIRE(param.coords() == 4, "coords is {}, but must be 4.", param.coords());
  kernels::GridRules rules = GridRulesOf(param, g.bottoms());
  rules.softmax = true;
  rules.least_score = JustBelow(rules.least_score);
  vector<kernels::GridAnchor> anchors(param.num_box());
  for (size_t box = 0; box < anchors.size(); ++box) {
    anchors[box] = AnchorAt(param.biases(), box, 1);
  }
  rules.anchors.assign(g.bottom_count(), anchors);
  g.set_top(0, graph::DetectInGrids(g.bottoms(), rules));
}

template <typename Dtype>
void Yolov3DetectionOutputLayer<Dtype>::Lower(Lowering& g) {
  const Yolov3DetectionOutputParameter& param = this->layer_param_.yolov3_detection_output_param();
  kernels::GridRules rules = GridRulesOf(param, g.bottoms());
  const int maps = g.bottom_count();
  const auto boxes = static_cast<int>(param.num_box());
  DOPPIO_REQUIRE(!param.has_mask_group_num() || param.mask_group_num() == int64_t{maps},
                 "mask_group_num is {}, but it has {}.", param.mask_group_num(),
                 Counted(maps, "bottom"));
  DOPPIO_REQUIRE(param.anchors_scale_size() >= maps && param.mask_size() / maps >= boxes,
                 "each bottom needs an anchors_scale and {} mask, but it has {} and {} for {}.",
                 boxes, param.anchors_scale_size(), param.mask_size(), Counted(maps, "bottom"));
  for (int map = 0; map < maps; ++map) {
    DOPPIO_REQUIRE(param.anchors_scale(map) > 0, "an anchors_scale is 0, but must be 1 or more.");
    vector<kernels::GridAnchor>& anchors = rules.anchors.emplace_back();
    for (int box = 0; box < boxes; ++box) {
      const int64_t anchor = param.mask(map * (param.mask_size() / maps) + box);
      anchors.push_back(AnchorAt(param.biases(), anchor, param.anchors_scale(map)));
    }
  }
  g.set_top(0, graph::DetectInGrids(g.bottoms(), rules));
}

DOPPIO_LAYER(YoloDetectionOutput, kNoGradient | kOnHost | kDataDependentShape,
             LayerKind::kGivesDetections);
DOPPIO_LAYER(Yolov3DetectionOutput, kNoGradient | kOnHost | kDataDependentShape,
             LayerKind::kGivesDetections);

}  // namespace caffe
