#include "finetune/task.hpp"

#include "finetune/images.hpp"
#include "finetune/rates.hpp"
#include "finetune/segmentation/data_set.hpp"
#include "finetune/segmentation/decoder.hpp"
#include "finetune/segmentation/layout.hpp"

namespace caffe::segmentation {
namespace {

class Segmentation final : public Task {
 public:
  explicit Segmentation(const std::string& folder) : set_(ReadDataSet(folder)) {}

  const TaskData& data() const override { return set_.data; }
  Features features() const override { return Features::kMaps; }

  // The images' own, within bounds: an edge is no sharper for being enlarged.
  int SizeFor(int usual_size) const override {
    constexpr int kSmallSide = 128;
    constexpr int kLargestSide = 256;
    const int side = set_.data.typical_side;
    return side < kSmallSide ? SizeForImages(side, kSmallSide)
                             : SizeForImages(side / 2, kLargestSide);
  }

  Recipe RecipeFor(const Backbone& backbone) const override {
    const auto images = static_cast<double>(set_.data.training_images);
    // Fewer where each costs more.
    const double to_see = backbone.is_transformer || backbone.size > 160 ? 5000 : 10000;
    return {/*batch_size=*/8, EpochsToSee(to_see, images, /*fewest=*/5, /*most=*/200),
            BackboneRate(backbone),
            /*head_rate=*/3e-3, /*weight_decay=*/0.01};
  }

  LayerParameter DataLayer(Phase phase, const Backbone& backbone, int batch_size) const override {
    LayerParameter layer;
    layer.set_name("data");
    layer.set_type("SegmentationData");
    layer.add_top(backbone.input);
    layer.add_top(kTargetsBlob);
    SegmentationDataParameter& pairs = *layer.mutable_segmentation_data_param() = set_.coding;
    pairs.set_source(phase == TRAIN ? kTrainingList : kValidationList);
    pairs.set_batch_size(batch_size);
    pairs.set_new_height(backbone.size);
    pairs.set_new_width(backbone.size);
    *layer.mutable_transform_param() = backbone.levels;
    if (backbone.channels == 1) {
      layer.mutable_transform_param()->set_force_gray(true);
    }
    if (phase == TRAIN) {
      builder::MergeOptions(
          "segmentation_data_param { shuffle: true min_zoom: 0.8 max_zoom: 1.25 } "
          "transform_param { mirror: true color_jitter { brightness: 0.2 contrast: 0.2 } }",
          &layer);
    }
    return layer;
  }

  Head HeadOn(const Backbone& backbone) const override {
    return DecoderOn(backbone, static_cast<int>(set_.data.class_names.size()));
  }

 private:
  DataSet set_;
};

const TaskRegistration kSegmentation({
    "segment",
    "images in images/, and a mask of the same name for each in masks/",
    20,
    [](const std::string& path) { return FindLayout(path).has_value(); },
    [](const std::string& path) -> std::unique_ptr<Task> {
      return std::make_unique<Segmentation>(path);
    },
});

}  // namespace
}  // namespace caffe::segmentation
