#include "io/text/forks.hpp"

#include <utility>

#include <fmt/format.h>

namespace caffe {
namespace {

struct Fork {
  const char* name;
  const char* additions;  // With spaces between them.
};

constexpr Fork kForks[] = {
    {"SSD's fork", "VideoData noise_param height_scale width_scale"},
    {"py-faster-rcnn", "roi_data_layer.layer rpn.anchor_target_layer rpn.proposal_target_layer"},
    {"the forks for RetinaNet", "FocalLoss"},
    {"the forks for deformable convolution",
     "DeformableConvolution deformable_convolution_param DeformablePSROIPooling"},
    {"RefineDet's fork", "objectness_score"},
    {"DeepLab's forks",
     "ImageSegData SegAccuracy DenseCRF MatWrite MatRead dense_crf_param mat_write_param "
     "mat_read_param seg_accuracy_param label_type scale_factors hole"},
    {"the fork for CRF as RNN", "MultiStageMeanfield multi_stage_meanfield_param"},
    {"PSPNet's first release", "moving_average var_eps"},
    {"the ports of MobileNet v2", "ReLU6.negative_slope"},
    {"HED's fork", "ImageLabelmapData"},
    {"the ports of YOLO",
     "Region Yolo Mish RegionLoss Yolov3 region_param yolo_param mish_param region_loss_param "
     "yolov3_param"},
    {"OpenPose's forks",
     "CPMData OPData ImResize Nms cpm_transform_param op_transform_param imresize_param"},
    {"FlowNet's fork",
     "Correlation Resample FlowWarp ChannelNorm DataAugmentation correlation_param resample_param "
     "augmentation_param"},
    {"the forks for face recognition",
     "CenterLoss MarginInnerProduct center_loss_param margin_inner_product_param"},
    {"the forks for text recognition",
     "WarpCTCLoss CTCGreedyDecoder ContinuationIndicator Transpose transpose_param"},
    {"NVCaffe",
     "DetectNetTransformation L1Loss detectnet_groundtruth_param detectnet_augmentation_param "
     "momentum_policy larc weight_decay_policy "
     "test_and_snapshot_last_epochs"},
};

// The options, of those named, that are set.
std::vector<UnimplementedOption> Refusals(
    const std::vector<std::pair<const char*, bool>>& settings) {
  std::vector<UnimplementedOption> options;
  for (const auto& [field, is_set] : settings) {
    if (is_set) {
      options.push_back({field, fmt::format("{} is set.{}", field, ForkNote(field))});
    }
  }
  return options;
}

}  // namespace

std::string ForkNote(const std::string& name, const std::string& message) {
  for (const Fork& fork : kForks) {
    if (fmt::format(" {} ", fork.additions).find(" " + name + " ") != std::string::npos) {
      return fmt::format(" It is from {}, and is not built into Doppio.", fork.name);
    }
  }
  return "";
}

std::vector<UnimplementedOption> UnimplementedOptions(const LayerParameter& layer) {
  const LossParameter& loss = layer.loss_param();
  const ResizeParameter& resize = layer.has_detection_evaluate_param()
                                      ? layer.detection_evaluate_param().resize_param()
                                      : layer.transform_param().resize_param();
  const bool reads_scales = resize.resize_mode() == ResizeParameter::FIT_SMALL_SIZE;
  const bool leaks =
      layer.relu6_param().negative_slope() != 0 || layer.relu_param().negative_slope() != 0;
  std::vector<UnimplementedOption> options =
      Refusals({{"noise_param", layer.transform_param().has_noise_param()},
                {"height_scale", reads_scales && resize.height_scale() != 0},
                {"width_scale", reads_scales && resize.width_scale() != 0},
                {"ReLU6.negative_slope", layer.type() == "ReLU6" && leaks}});
  for (const auto& [field, is_set] : {std::pair("label_smoothing", loss.label_smoothing() != 0),
                                      {"class_weight", !loss.class_weight().empty()},
                                      {"weight_by_label_freqs", loss.weight_by_label_freqs()}}) {
    if (is_set && layer.type() != "SoftmaxWithLoss") {
      options.push_back({field, fmt::format("{} is set, which only SoftmaxWithLoss has.", field)});
    }
  }
  if (loss.balance_classes() && layer.type() != "SigmoidCrossEntropyLoss") {
    options.push_back(
        {"balance_classes", "balance_classes is set, which only SigmoidCrossEntropyLoss has."});
  }
  return options;
}

std::vector<UnimplementedOption> UnimplementedOptions(const SolverParameter& solver) {
  return Refusals({{"momentum_policy", solver.momentum_policy() != "fixed"},
                   {"larc", solver.larc()},
                   {"weight_decay_policy", solver.weight_decay_policy() != "fixed"},
                   {"test_and_snapshot_last_epochs", solver.test_and_snapshot_last_epochs() != 0}});
}

}  // namespace caffe
