#include "layers/forks/ssd/detection_output_layer.hpp"

#include <cfloat>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/detections.hpp"
#include "layers/detection/prior_bottoms.hpp"

namespace caffe {

template <typename Dtype>
void DetectionOutputLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const DetectionOutputParameter& param = this->layer_param_.detection_output_param();
  rules_.coding = CodingOf(param.code_type(), param.variance_encoded_in_target(),
                           param.normalized_bbox() ? BoxUnit::kFraction : BoxUnit::kPixel);
  rules_.background = param.background_label_id();
  rules_.least_score = param.has_confidence_threshold() ? param.confidence_threshold() : -FLT_MAX;
  rules_.suppression = SuppressionOf(param.nms_param());
  rules_.suppression.kept = param.keep_top_k();
  rules_.clip = param.clip();
  rules_.bounds = kWholeImageBox;
  if (!param.save_output_param().output_directory().empty() || param.visualize()) {
    LOG(WARNING) << "Layer \"" << this->layer_param_.name()
                 << "\" ignores save_output_param and visualize. `doppio predict` writes "
                    "detections as JSON, and draws them.";
  }
}

template <typename Dtype>
void DetectionOutputLayer<Dtype>::Lower(Lowering& g) {
  const DetectionOutputParameter& param = this->layer_param_.detection_output_param();
  const graph::PriorPredictions predictions = PriorPredictionsOf(
      g.bottoms(), param.num_classes(), param.share_location(), rules_.coding.uses_variances);
  kernels::DetectionRules rules = rules_;
  if (param.clip() && !param.normalized_bbox()) {
    DOPPIO_REQUIRE(g.bottom_count() == 4 && g.bottom(3).rank() == 4,
                   "to clip boxes that are in pixels, it needs the image as a fourth bottom.");
    const Shape image = g.bottom(3).shape();
    rules.bounds = {0, 0, static_cast<float>(image[3] - 1), static_cast<float>(image[2] - 1)};
  }
  g.set_top(0, graph::Detect(predictions, rules));
}

DOPPIO_LAYER(DetectionOutput, kNoGradient | kOnHost | kDataDependentShape,
             LayerKind::kGivesDetections);

}  // namespace caffe
