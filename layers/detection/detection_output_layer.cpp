#include "layers/detection/detection_output_layer.hpp"

#include <cfloat>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/registry.hpp"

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
  rules_.bounds = kWholePicture;
  if (!param.save_output_param().output_directory().empty() || param.visualize()) {
    LOG(WARNING) << "Layer \"" << this->layer_param_.name()
                 << "\" ignores save_output_param and visualize. `doppio predict` writes "
                    "detections as JSON, and draws them.";
  }
}

template <typename Dtype>
void DetectionOutputLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const DetectionOutputParameter& param = this->layer_param_.detection_output_param();
  shapes_ = PriorShapes(bottom[0]->dims(), bottom[1]->dims(), bottom[2]->dims(),
                        param.num_classes(), param.share_location(), rules_.coding.uses_variances);
  if (param.clip() && !param.normalized_bbox()) {
    DOPPIO_REQUIRE(bottom.size() == 4 && bottom[3]->num_axes() == 4,
                   "to clip boxes that are in pixels, it needs the image as a fourth bottom.");
    rules_.bounds = {0, 0, static_cast<float>(bottom[3]->width() - 1),
                     static_cast<float>(bottom[3]->height() - 1)};
  }
  top[0]->Resize({1, 1, 1, 7});
}

template <typename Dtype>
void DetectionOutputLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor rows = kernels::Detect(context, shapes_.Read(context, DataTensors(bottom)), rules_);
  top[0]->Resize({1, 1, rows.size(0), 7});
  top[0]->set_data(rows);
}

DOPPIO_LAYER(DetectionOutput, kNoGradient | kOnHost);

}  // namespace caffe
