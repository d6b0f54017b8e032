#include "io/text/forks.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace caffe {
namespace {

struct Fork {
  const char* name;
  // With spaces between them. A type stands for the block that is named after it too. A field that
  // is the fork's only in one message is written MESSAGE:FIELD.
  const char* additions;
};

constexpr Fork kForks[] = {
    {"SSD's fork", "noise_param ResizeParameter:height_scale ResizeParameter:width_scale"},
    {"py-faster-rcnn", "roi_data_layer.layer rpn.anchor_target_layer rpn.proposal_target_layer"},
    {"the forks for RetinaNet", "FocalLoss"},
    {"the forks for deformable convolution",
     "DeformableConvolution deformable_convolution_param DeformablePSROIPooling"},
    {"RefineDet's fork", "objectness_score"},
    {"DeepLab's forks",
     "ImageSegData SegAccuracy DenseCRF MatWrite MatRead dense_crf_param mat_write_param "
     "mat_read_param seg_accuracy_param "
     "ImageDataParameter:label_type TransformationParameter:scale_factors "
     "ConvolutionParameter:hole"},
    {"the fork for CRF as RNN", "MultiStageMeanfield multi_stage_meanfield_param"},
    {"PSPNet's first release", "BNParameter:moving_average BNParameter:var_eps"},
    {"the ports of MobileNet v2", "ReLU6.negative_slope"},
    {"HED's fork", "ImageLabelmapData"},
    {"the ports of YOLO",
     "Region Yolo RegionLoss Yolov3 region_param yolo_param region_loss_param "
     "yolov3_param"},
    {"OpenPose's forks",
     "CPMData OPData ImResize Nms cpm_transform_param op_transform_param imresize_param"},
    {"FlowNet's fork",
     "Correlation Resample FlowWarp ChannelNorm DataAugmentation correlation_param resample_param "
     "augmentation_param"},
    {"the forks for face recognition", "ChannelScale GlobalLSEMargin"},
    {"the forks for text recognition", "ContinuationIndicator ReverseTime"},
    {"Synopsys's fork",
     "Atan EltwiseParameter:DIV EltwiseParameter:MIN BroadcastTo CropAndResize EmbeddingLookup "
     "Gather GatherNd Gemm MirrorPad NMSGather "
     "PyramidROIAlign ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReverseSequence "
     "SparseToDense SqueezeConvolution SqueezeInnerProduct Stack StridedSlice TileND TopkGather "
     "Unstack Where4 YoloV2Loss YoloV3Loss"},
    {"MobileNet-YOLO's fork", "AssistedExcitation GaussianYolov3 SegmentationEvaluate YoloSeg"},
    {"C3D's fork", "VoxelSoftmax VoxelSoftmaxLoss"},
    {"video-caffe", "NdConvolution NdPooling kernel_shape pad_shape stride_shape"},
    {"NVCaffe",
     "DetectNetTransformation L1Loss detectnet_groundtruth_param detectnet_augmentation_param "
     "momentum_policy larc weight_decay_policy "
     "test_and_snapshot_last_epochs"},
};

// Data layers, which an Input layer can replace.
constexpr Fork kForkData[] = {
    {"the forks that read videos, C3D's and SSD's",
     "VideoData VideoSegmentationData VolumeData VideoDataParameter:source "
     "VideoDataParameter:batch_size new_length use_image use_temporal_jitter show_data"},
    {"the forks that train YOLO", "BoxData LaneData yolo_data_type yolo_data_jitter"},
};

std::vector<std::string_view> AdditionsOf(const Fork& fork) {
  std::vector<std::string_view> words;
  for (std::string_view rest = fork.additions; !rest.empty();) {
    words.push_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(words.back().size() + 1, rest.size()));
  }
  return words;
}

std::string LettersOf(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name) {
    letters.append(letter == '_' ? 0 : 1, static_cast<char>(std::tolower(letter)));
  }
  return letters;
}

// The type FooBar is FOO_BAR in an old `layers` block, and its options are foo_bar_param.
bool IsSpellingOf(std::string_view addition, const std::string& name, const std::string& message) {
  if (const size_t colon = addition.find(':'); colon != std::string_view::npos) {
    return addition.substr(colon + 1) == name &&
           (message.empty() || addition.substr(0, colon) == message);
  }
  if (addition == name || std::isupper(addition[0]) == 0) {
    return addition == name;
  }
  const bool is_old_type = std::none_of(name.begin(), name.end(),
                                        [](unsigned char letter) { return std::islower(letter); });
  return LettersOf(name) == LettersOf(addition) + (is_old_type ? "" : "param");
}

template <size_t kCount>
const Fork* ForkWith(const Fork (&forks)[kCount], const std::string& name,
                     const std::string& message) {
  for (const Fork& fork : forks) {
    for (const std::string_view addition : AdditionsOf(fork)) {
      if (IsSpellingOf(addition, name, message)) {
        return &fork;
      }
    }
  }
  return nullptr;
}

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
  const Fork* const of_data = ForkWith(kForkData, name, message);
  const Fork* const fork = of_data != nullptr ? of_data : ForkWith(kForks, name, message);
  if (fork == nullptr) {
    return "";
  }
  return fmt::format(" It is from {}, and is not built into Doppio.{}", fork->name,
                     fork == of_data
                         ? " To run the net, put an Input layer in this layer's place; among "
                           "`layers`, remove it and declare its top with `input` and `input_dim`."
                         : "");
}

bool MarksForkData(const std::string& name) {
  const bool is_type = !name.empty() && std::isupper(name[0] & 0xFF) != 0;
  return name == "yolo_data_type" || (is_type && ForkWith(kForkData, name, "") != nullptr);
}

std::string ForkDataMark(const LayerParameter& layer) {
  for (const SourceLocation::Option& option : layer.source_location().option()) {
    if (MarksForkData(option.name())) {
      return option.name();
    }
  }
  return MarksForkData(layer.type()) ? layer.type() : "";
}

std::vector<UnimplementedOption> UnimplementedOptions(const LayerParameter& layer) {
  if (const auto& unread = layer.source_location().option(); !unread.empty()) {
    const std::string mark = ForkDataMark(layer);
    return Refusals({{(mark == layer.type() ? unread[0].name() : mark).c_str(), true}});
  }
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
  for (const auto& [field, is_set] : {std::pair("balance_classes", loss.balance_classes()),
                                      {"negative_weight", loss.has_negative_weight()}}) {
    if (is_set && layer.type() != "SigmoidCrossEntropyLoss") {
      options.push_back(
          {field, fmt::format("{} is set, which only SigmoidCrossEntropyLoss has.", field)});
    }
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
