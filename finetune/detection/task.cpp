#include "finetune/task.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "finetune/detection/data_set.hpp"
#include "finetune/detection/head.hpp"
#include "finetune/images.hpp"
#include "finetune/rates.hpp"

namespace caffe::detection {
namespace {

constexpr char kTrainingBoxes[] = "train.json";
constexpr char kValidationBoxes[] = "val.json";

// Objects change size and place: half of the images are shrunk onto a canvas, and half are cropped.
// None is mirrored, as that may be what tells the classes apart.
constexpr char kBoxAugmentation[] = R"(
    transform_param {
      color_jitter { brightness: 0.2 contrast: 0.2 saturation: 0.2 }
      expand_param { prob: 0.5 max_expand_ratio: 1.3 }
      emit_constraint { emit_type: MIN_OVERLAP emit_overlap: 0.3 }
    }
    annotated_data_param {
      batch_sampler { max_sample: 1 }
      batch_sampler {
        max_sample: 1
        sampler { min_scale: 0.7 min_aspect_ratio: 0.85 max_aspect_ratio: 1.18 }
        sample_constraint { min_object_coverage: 0.9 }
      }
    }
    detection_data_param { shuffle: true })";

// The geometric mean of each box's sides, in fractions of its image. Sorted.
std::vector<double> ObjectSides(const Instances& instances) {
  std::vector<double> sides;
  for (const auto& [path, annotations] : instances.images) {
    for (const auto& [label, corners, is_crowd] : annotations.objects) {
      const double area = (corners[2] - corners[0]) * (corners[3] - corners[1]);
      sides.push_back(std::sqrt(area / annotations.width / annotations.height));
    }
  }
  std::sort(sides.begin(), sides.end());
  return sides;
}

TaskData DataOf(const BoxDataSet& set) {
  std::vector<ImageSize> sizes;
  sizes.reserve(set.training.images.size());
  for (const auto& [path, annotations] : set.training.images) {
    sizes.push_back({static_cast<int>(annotations.height), static_cast<int>(annotations.width)});
  }
  return {set.training.class_names,
          static_cast<int64_t>(set.training.images.size()),
          static_cast<int64_t>(set.validation.images.size()),
          TypicalSide(sizes),
          {{kTrainingBoxes, InstancesAsJson(set.training)},
           {kValidationBoxes, InstancesAsJson(set.validation)}}};
}

class DetectionTask final : public Task {
 public:
  explicit DetectionTask(const BoxDataSet& set)
      : data_(DataOf(set)), object_sides_(ObjectSides(set.training)) {}

  const TaskData& data() const override { return data_; }
  Features features() const override { return Features::kMaps; }

  // Large enough that all but the smallest tenth of the objects have 20 pixels. A typical one gets
  // 48, unless that is more than both the images and the model's own size give.
  int SizeFor(int usual_size) const override {
    constexpr int kStep = 32;
    constexpr int kLargest = 512;
    const double for_typical = std::min<double>(48 / object_sides_[object_sides_.size() / 2],
                                                std::max(data_.typical_side, usual_size));
    const double wanted = std::max(for_typical, 20 / object_sides_[object_sides_.size() / 10]);
    const int most = std::min(2 * data_.typical_side, kLargest);
    const int least = std::min({data_.typical_side, usual_size, most});
    const double side = std::clamp<double>(wanted, least, most);
    return std::max(static_cast<int>(std::lround(side / kStep)), 2) * kStep;
  }

  Recipe RecipeFor(const Backbone& backbone) const override {
    const double epochs = EpochsToSee(/*images=*/8000, static_cast<double>(data_.training_images),
                                      /*fewest=*/8, /*most=*/100);
    return {/*batch_size=*/8, epochs, BackboneRate(backbone),
            /*head_rate=*/2e-3, /*weight_decay=*/0.05};
  }

  LayerParameter DataLayer(Phase phase, const Backbone& backbone, int batch_size) const override {
    LayerParameter layer;
    layer.set_name("data");
    layer.set_type("DetectionData");
    layer.add_top(backbone.input);
    layer.add_top(kTargetsBlob);
    TransformationParameter& transform = *layer.mutable_transform_param() = backbone.levels;
    if (backbone.channels == 1) {
      transform.set_force_gray(true);
    }
    ResizeParameter& resize = *transform.mutable_resize_param();
    resize.set_height(backbone.size);
    resize.set_width(backbone.size);
    // Bilinear resizing would skip most of the pixels of a large image.
    if (data_.typical_side > 2 * backbone.size) {
      resize.add_interp_mode(ResizeParameter::AREA);
    }
    DetectionDataParameter& files = *layer.mutable_detection_data_param();
    files.set_source(phase == TRAIN ? kTrainingBoxes : kValidationBoxes);
    files.set_batch_size(batch_size);
    if (phase == TRAIN) {
      builder::MergeOptions(kBoxAugmentation, &layer);
    }
    return layer;
  }

  Head HeadOn(const Backbone& backbone) const override {
    return DetectionHead(backbone, static_cast<int>(data_.class_names.size()));
  }

 private:
  TaskData data_;
  std::vector<double> object_sides_;
};

const TaskRegistration kDetectionTask({
    "detect",
    "images with COCO's JSON file of instances, YOLO's labels/, or Pascal VOC's XML files",
    /*precedence=*/10,
    IsBoxDataSet,
    [](const std::string& path) -> std::unique_ptr<Task> {
      return std::make_unique<DetectionTask>(ReadBoxDataSet(path));
    },
});

}  // namespace
}  // namespace caffe::detection
