// A row for each function of graph/ops/detection.
#include <memory>

#include "graph/ops/constant.hpp"
#include "graph/ops/detection/box_losses.hpp"
#include "graph/ops/detection/detections.hpp"
#include "graph/ops/detection/priors.hpp"
#include "graph/ops/detection/roi_pooling.hpp"
#include "graph/ops/shape.hpp"
#include "test/graph/rows.hpp"

namespace caffe::graph {
namespace {

using kernels::BoxCoding;
using kernels::Mining;
using kernels::RoiGrid;
using kernels::TargetRules;

// Two that overlap, and one that leaves a map of 4 x 6 at half their scale.
Value ThreeRegions(Value like) {
  return Constant(like, Tensor::FromVector<float>({3, 5}, {0, 0, 0, 9, 7,          //
                                                           0, 2.5, 1.2, 7.1, 5.4,  //
                                                           1, 5, 3, 14, 9}));
}

Value PooledRegions(Value x, RoiGrid::Method method, int64_t samples = 0, bool half_cell = false) {
  return RoiPool(x, ThreeRegions(x), {method, 2, 3, 0.5, samples, half_cell});
}

const Row kRegionRows[] = {
    {"MaxRoiPool", {{2, 2, 4, 6}}, OF(PooledRegions(x[0], RoiGrid::kMax))},
    {"RoiAlign", {{2, 2, 4, 6}}, OF(PooledRegions(x[0], RoiGrid::kAlign))},
    {"RoiAlignByHalfCells", {{2, 2, 4, 6}}, OF(PooledRegions(x[0], RoiGrid::kAlign, 2, true))},
    {"PositionSensitive", {{2, 12, 4, 6}}, OF(PooledRegions(x[0], RoiGrid::kPositionSensitive))},
};
TEST_ROWS(Region);

constexpr BoxCoding kByCentres = {BoxCoding::kCentreSize, true, BoxUnit::kFraction};

// One prior in each of 2 x 3 cells. Each crosses the image's edge.
kernels::PriorGrid SixPriors(bool clip) {
  return {2, 3, 10, 10, 30, 20, {{14, 12, 0.5, 0.5}}, {0.1, 0.1, 0.2, 0.2}, clip};
}

// x: offsets and scores.
PriorPredictions PredictionsOf(const Values& x) {
  return {x[0], x[1], Reshape(PriorBoxes(x[0], SixPriors(false)), {2, 6, 4})};
}

// In two images, and of the classes 1 and 2.
Value ThreeObjects(Value like) {
  return Constant(like, Tensor::FromVector<float>({3, 8}, {0, 1, 0, 0.05, 0.1, 0.55, 0.5,  0,  //
                                                           0, 2, 0, 0.6,  0.4, 0.95, 0.9,  0,  //
                                                           1, 2, 0, 0.2,  0.3, 0.7,  0.95, 0}));
}

TargetRules MinedBy(Mining::Kind kind) {
  TargetRules rules = {};
  rules.coding = kByCentres;
  rules.matching = {true, true, 0.25, false, true};
  rules.mining = {kind, 1, 0.5, 4, {0, 1, -1, -1}, false};
  return rules;
}

TargetRules LogisticAndSquared() {
  TargetRules rules = MinedBy(Mining::kAll);
  rules.logistic = true;
  rules.squared = true;
  return rules;
}

// The errors of the offsets then have weights other than 1.
TargetRules InsideByCorners() {
  TargetRules rules = MinedBy(Mining::kNegatives);
  rules.coding = {BoxCoding::kCorner, false, BoxUnit::kFraction};
  rules.only_inside = true;
  return rules;
}

Values BoxLoss(const Values& x, const TargetRules& rules) {
  const MatchedLoss loss = MultiBoxLoss(PredictionsOf(x), ThreeObjects(x[0]), rules, 1.5);
  return {loss.sum, loss.matches};
}

const Row kBoxLossRows[] = {
    {"SmoothL1", {Between({3, 7}, -2, 2)}, OF(SmoothL1(x[0], 1), SmoothL1(x[0], 1.5))},
    {"HardestRegions",
     {Fixed({4})},
     OF(HardestRegions(Constant(x[0], Tensor::FromVector<float>({4}, {0, 1, 0, 0})), x[0], 2))},
    {"MultiBox", {{2, 6, 1, 4}, {2, 6, 3}}, OF(BoxLoss(x, MinedBy(Mining::kNegatives)))},
    {"MultiBoxOfTheHardest", {{2, 6, 1, 4}, {2, 6, 3}}, OF(BoxLoss(x, MinedBy(Mining::kHardest)))},
    {"MultiBoxForEachClass", {{2, 6, 3, 4}, {2, 6, 3}}, OF(BoxLoss(x, MinedBy(Mining::kAll)))},
    {"MultiBoxLogisticAndSquared", {{2, 6, 1, 4}, {2, 6, 3}}, OF(BoxLoss(x, LogisticAndSquared()))},
    {"MultiBoxInsideByCorners", {{2, 6, 1, 4}, {2, 6, 3}}, OF(BoxLoss(x, InsideByCorners()))},
    {"DenseBox",
     {{2, 6, 1, 4}, {2, 6, 3}},
     OF(DenseBoxLoss(PredictionsOf(x), ThreeObjects(x[0]), {2, 2, 1.5}))},
};
TEST_ROWS(BoxLoss);

Value DetectedAbove(const Values& x, float least_score) {
  return Detect(PredictionsOf(x),
                {kByCentres, 0, least_score, {0.45, 1, -1, 5}, true, kWholeImageBox});
}

// x: scores and offsets, of two anchors.
Values Proposed(const Values& x) {
  const Value images = Constant(x[0], Tensor::FromVector<float>({2, 3}, {32, 48, 1, 30, 40, 1}));
  const Proposals proposals =
      Propose(x[0], x[1], images, {{{0, 0, 15, 15}, {-8, 0, 23, 15}}, 16, 2, {0.7, 1, -1, 4}});
  return {proposals.regions, proposals.scores};
}

// A hit, a false alarm, and a row that stands for no detection. x[1] is the first image.
Values Judged(const Values& x) {
  const Value detections =
      Constant(x[0], Tensor::FromVector<float>({3, 7}, {0, 1,  0.9, 0.1, 0.1, 0.5, 0.5,  //
                                                        0, 2,  0.6, 0.1, 0.1, 0.3, 0.3,  //
                                                        1, -1, -1,  -1,  -1,  -1,  -1}));
  const DetectionMatches verdicts = EvaluateDetections(
      detections, ThreeObjects(x[0]), x[1],
      std::make_shared<kernels::EvaluationRules>(kernels::EvaluationRules{3, 0, 0.5, true, {}}));
  return {verdicts.rows, verdicts.images};
}

const Row kDetectionRows[] = {
    {"PriorBoxes",
     {Fixed({1})},
     OF(PriorBoxes(x[0], SixPriors(false)), PriorBoxes(x[0], SixPriors(true)))},
    {"Detect",
     {Fixed({2, 6, 1, 4}), Fixed({2, 6, 3})},
     OF(DetectedAbove(x, 0.1)),
     /*variable_axis=*/2},
    {"DetectNothing",
     {Fixed({2, 6, 3, 4}), Fixed({2, 6, 3})},
     OF(DetectedAbove(x, 2)),
     /*variable_axis=*/2},
    {"DetectInGrids",
     {Fixed({2, 14, 2, 3}), Fixed({2, 7, 4, 6})},
     OF(DetectInGrids(x, {{{{1, 2}, {2, 1}}, {{1.5, 1.5}}}, true, 0.3, 0.45})),
     /*variable_axis=*/2},
    {"Propose", {Fixed({2, 2, 2, 3}), Fixed({2, 8, 2, 3})}, OF(Proposed(x)), /*variable_axis=*/0},
    {"EvaluateDetections",
     {Fixed({1}), Exactly(Tensor::FromVector<int64_t>({}, {0}))},
     OF(Judged(x)),
     /*variable_axis=*/2},
};
TEST_ROWS(Detection);

}  // namespace
}  // namespace caffe::graph
