// One class for each image.
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/classification/labelled_images.hpp"
#include "finetune/images.hpp"
#include "finetune/rates.hpp"
#include "finetune/task.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

constexpr char kTrainingList[] = "training_images.txt";
constexpr char kValidationList[] = "validation_images.txt";

// The same for "Cat" and "cat", or "1" and "1.0". But single letters may be classes in both cases.
std::string PlainSpelling(std::string name) {
  if (const std::optional<double> number = ParseNumber(name)) {
    return fmt::to_string(*number);
  }
  if (name.size() > 1) {
    std::transform(name.begin(), name.end(), name.begin(),
                   [](unsigned char letter) { return std::tolower(letter); });
  }
  return name;
}

// In byte order, as ImageData numbers a folder's classes. But classes that are numbers keep theirs.
std::vector<std::string> ClassNamesOf(const std::vector<LabelledImage>& images) {
  std::map<std::string, std::vector<std::string>> places;
  for (const LabelledImage& image : images) {
    places[image.class_name].push_back(image.place);
  }
  std::vector<std::string> names;
  std::map<std::string, std::string> by_spelling;
  for (const auto& [name, where] : places) {
    const auto [other, is_new] = by_spelling.emplace(PlainSpelling(name), name);
    DOPPIO_REQUIRE(is_new,
                   "{}: the class \"{}\" looks like another spelling of \"{}\", at {}. Spell them "
                   "alike, or give them different names.",
                   where[0], name, other->second, places[other->second][0]);
    LOG_IF(WARNING, where.size() == 1) << where[0] << ": the class \"" << ForTerminal(name)
                                       << "\" has only one image to train on.";
    names.push_back(name);
  }
  if (std::all_of(names.begin(), names.end(), [](auto& name) { return ParseNumber(name); })) {
    std::stable_sort(names.begin(), names.end(),
                     [](auto& a, auto& b) { return ParseNumber(a) < ParseNumber(b); });
  }
  return names;
}

void HoldOutValidation(const std::map<std::string, int>& labels, LabelledImages* images) {
  std::vector<std::string> names;
  std::vector<int> groups;
  for (const LabelledImage& image : images->training) {
    names.push_back(image.name);
    groups.push_back(labels.at(image.class_name));
  }
  const std::vector<bool> held_out = HoldOut(names, groups);
  const std::vector<LabelledImage> all = std::exchange(images->training, {});
  for (size_t i = 0; i < all.size(); ++i) {
    (held_out[i] ? images->validation : images->training).push_back(all[i]);
  }
}

TaskData CheckedData(const std::string& path) {
  LabelledImages images = ReadLabelledImages(path);
  TaskData data = {ClassNamesOf(images.training), 0, 0, 0, {}};
  DOPPIO_REQUIRE(data.class_names.size() >= 2,
                 "{}: it has {} to train on, and a classifier needs two or more. Give each class a "
                 "sub-folder, or list the images with their classes.",
                 path,
                 data.class_names.empty()
                     ? "no images"
                     : fmt::format("only the class \"{}\"", data.class_names[0]));
  std::map<std::string, int> labels;
  for (const std::string& name : data.class_names) {
    labels.emplace(name, labels.size());
  }
  if (images.validation.empty()) {
    At(path, [&] { HoldOutValidation(labels, &images); });
  }
  std::vector<std::string> paths;
  for (const auto& [list, split] :
       {std::pair(kTrainingList, &images.training), {kValidationList, &images.validation}}) {
    for (const LabelledImage& image : *split) {
      DOPPIO_REQUIRE(labels.count(image.class_name) > 0,
                     "{}: the class \"{}\" is unknown, as no training image has it.{}", image.place,
                     image.class_name, DidYouMean(image.class_name, data.class_names));
      data.lists[list] += fmt::format("{} {}\n", AsListed(image.path), labels[image.class_name]);
      paths.push_back(image.path);
    }
  }
  data.training_images = static_cast<int64_t>(images.training.size());
  data.validation_images = static_cast<int64_t>(images.validation.size());
  data.typical_side = TypicalSide(CheckedSizes(paths));
  return data;
}

class Classification final : public Task {
 public:
  explicit Classification(const std::string& path) : data_(CheckedData(path)) {}

  const TaskData& data() const override { return data_; }
  Features features() const override { return Features::kPooled; }
  int SizeFor(int usual_size) const override {
    return SizeForImages(data_.typical_side, usual_size);
  }

  Recipe RecipeFor(const Backbone& backbone) const override {
    const auto images = static_cast<double>(data_.training_images);
    const int batch_size = images < 64 ? 8 : images < 640 ? 16 : 32;
    return {batch_size,
            EpochsToSee(/*images=*/100.0 * batch_size, images, /*fewest=*/5, /*most=*/30),
            BackboneRate(backbone), /*head_rate=*/2e-3, /*weight_decay=*/0.05};
  }

  // It does not mirror, or change hues, as either may be what tells the classes apart.
  LayerParameter DataLayer(Phase phase, const Backbone& backbone, int batch_size) const override {
    const bool trains = phase == TRAIN;
    LayerParameter layer;
    builder::MergeOptions(
        fmt::format(R"(name: "data" type: "ImageData"
                       image_data_param {{ source: "{}" batch_size: {} }}
                       transform_param {{ crop_size: {} }})",
                    trains ? kTrainingList : kValidationList, batch_size, backbone.size),
        &layer);
    builder::MergeOptions(
        trains ? R"(image_data_param { shuffle: true }
                    transform_param { random_resized_crop { min_area: 0.6 }
                                      color_jitter { brightness: 0.2 contrast: 0.2 } })"
               : fmt::format("transform_param {{ resize_shorter: {} }}", backbone.size),
        &layer);
    if (backbone.channels == 1) {
      layer.mutable_image_data_param()->set_is_color(false);
    }
    layer.mutable_transform_param()->MergeFrom(backbone.levels);
    layer.add_top(backbone.input);
    layer.add_top(kTargetsBlob);
    return layer;
  }

  // Models' features differ a hundredfold in size. Once they are normalised, one rate suits all.
  Head HeadOn(const Backbone& backbone) const override {
    using namespace builder;  // NOLINT(google-build-using-namespace): they are made to be chained.
    const auto classes = static_cast<int>(data_.class_names.size());
    return {From(backbone.pooled)
                << Flatten().Named("head.features")
                << AnyLayer("LayerNorm", "layer_norm_param { affine: false }").Named("head.norm")
                << InnerProduct(classes).Weights(Gaussian(0.001F)).Named("head.logits"),
            From("head.logits") << Accuracy(kTargetsBlob).Named("accuracy").OnlyIn(TEST)
                                << SoftmaxLoss(kTargetsBlob).Named("loss"),
            From("head.logits") << Softmax().Named("scores")};
  }

 private:
  TaskData data_;
};

const TaskRegistration kClassification(
    {"classify",
     "a sub-folder of images for each class, or a list or CSV file of images and classes", 30,
     MayHaveLabelledImages,
     [](const std::string& path) -> std::unique_ptr<Task> {
       return std::make_unique<Classification>(path);
     },
     /*reads_every_folder=*/true});

}  // namespace
}  // namespace caffe
