#include "layers/detection/prior_bottoms.hpp"

#include "base/check.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

graph::PriorPredictions PriorPredictionsOf(const graph::Values& bottoms, int64_t classes,
                                           bool share_location, bool needs_variances) {
  const Shape offsets = bottoms[0].shape();
  const Shape scores = bottoms[1].shape();
  const Shape priors = bottoms[2].shape();
  DOPPIO_REQUIRE(classes > 0, "it needs num_classes, which counts the background too.");
  DOPPIO_REQUIRE(priors.rank() >= 3 && priors[0] == 1 && priors.count(2) % 4 == 0 &&
                     (priors[1] == 2 || (priors[1] == 1 && !needs_variances)),
                 "its third bottom must hold priors, 1 x 2 x 4 P, but is {}. Join the tops of "
                 "PriorBox layers along axis 2.",
                 priors);
  DOPPIO_REQUIRE(offsets.rank() >= 2 && scores.rank() >= 2 && offsets[0] == scores[0],
                 "its offsets and scores must have one batch size, but they are {} and {}.",
                 offsets, scores);
  const int64_t count = priors.count(2) / 4;
  const Shape by_box = {offsets[0], count, share_location ? 1 : classes, 4};
  const Shape by_class = {scores[0], count, classes};
  DOPPIO_REQUIRE(offsets.count(1) == by_box.count(1),
                 "{} priors need {} offsets for each image, but its first bottom is {}. A "
                 "convolution that predicts them needs {} outputs for each prior of a cell. "
                 "A net of the fork FaceBoxes or TextBoxes needs that `rule` in each PriorBox.",
                 count, by_box.count(1), offsets, by_box.count(2));
  DOPPIO_REQUIRE(scores.count(1) == by_class.count(1),
                 "{} priors and {} classes need {} scores for each image, but its second bottom is "
                 "{}. Do num_classes and the convolutions that predict scores agree?",
                 count, classes, by_class.count(1), scores);
  return {graph::Reshape(bottoms[0], by_box), graph::Reshape(bottoms[1], by_class),
          graph::Reshape(bottoms[2], {priors[1], count, 4})};
}

void RequireObjectRows(const Shape& objects) {
  DOPPIO_REQUIRE(objects.rank() >= 2 && objects[objects.Axis(-1)] == 8,
                 "its last bottom must have AnnotatedData's rows of 8, but is {}. Was the database "
                 "made with --anno_type=detection?",
                 objects);
}

kernels::BoxCoding CodingOf(PriorBoxParameter::CodeType type, bool variance_in_target,
                            BoxUnit unit) {
  switch (type) {
    case PriorBoxParameter::CENTER_SIZE:
      return {kernels::BoxCoding::kCentreSize, !variance_in_target, unit};
    case PriorBoxParameter::CORNER_SIZE:
      return {kernels::BoxCoding::kCornerSize, !variance_in_target, unit};
    default:
      return {kernels::BoxCoding::kCorner, !variance_in_target, unit};
  }
}

kernels::Suppression SuppressionOf(const NonMaximumSuppressionParameter& param) {
  DOPPIO_REQUIRE(param.nms_threshold() >= 0, "nms_threshold is {}, but must be 0 or more.",
                 param.nms_threshold());
  DOPPIO_REQUIRE(param.eta() > 0 && param.eta() <= 1,
                 "eta is {}, but must be above 0, and at most 1.", param.eta());
  return {param.nms_threshold(), param.eta(), param.has_top_k() ? param.top_k() : -1, -1};
}

}  // namespace caffe
