#include "data/in_step.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/check.hpp"

namespace caffe {
namespace {

void RequireMatch(bool matches, const Feed& inputs, const char* option, const char* remedy) {
  DOPPIO_REQUIRE(matches,
                 "it gives the targets for the items of layer \"{}\", but {} would put the two out "
                 "of step. {}",
                 inputs.layer.name(), option, remedy);
}

int64_t RecordCountOf(const Feed& feed) {
  const int64_t stated = feed.source->stated_records();
  return stated > 0 ? stated : feed.source->CountRecords();
}

Shape CropMarginsOf(const Feed& feed) {
  const Record record = feed.source->Peek(0);
  return feed.transformation.CropMargins(InRecord(record.place, record.decode)[0].shape());
}

std::string RandomResizingOf(const LayerParameter& layer) {
  const TransformationParameter& transform = layer.transform_param();
  const RandomResizedCropParameter& crop = transform.random_resized_crop();
  return layer.phase() == TRAIN && transform.has_random_resized_crop()
             ? fmt::format("{} {} {} {}", crop.min_area(), crop.max_area(), crop.min_aspect_ratio(),
                           crop.max_aspect_ratio())
             : "";
}

}  // namespace

void RequireSameOrder(const Feed& inputs, const Feed& targets) {
  const ImageDataParameter& first = inputs.layer.image_data_param();
  const ImageDataParameter& second = targets.layer.image_data_param();
  RequireMatch(!first.skip_unreadable() && !second.skip_unreadable(), inputs, "skip_unreadable",
               "Remove it, and take the unreadable images out of both lists.");
  RequireMatch(first.validation_share() == 0 && second.validation_share() == 0, inputs,
               "validation_share", "Give each phase lists of its own.");
  RequireMatch(first.rand_skip() == second.rand_skip() ||
                   std::max(first.rand_skip(), second.rand_skip()) <= 1,
               inputs, "rand_skip", "Give both the same, or remove it.");
  const std::vector<int64_t> shuffled = inputs.source->ShuffledCounts();
  RequireMatch(shuffled == targets.source->ShuffledCounts() &&
                   (shuffled.empty() || inputs.layer.type() == targets.layer.type()),
               inputs, "shuffle",
               "Set it on both, with one type of layer and as many records in each file; or set "
               "shuffle: false on both.");
  // A few targets may well serve in turn, and a batch may have several items for each target.
  const int64_t items = RecordCountOf(inputs);
  const int64_t own = RecordCountOf(targets);
  DOPPIO_REQUIRE(inputs.batch_size != targets.batch_size || items == 0 || own == 0 ||
                     std::max(items, own) % std::min(items, own) == 0,
                 "it gives the targets for the {} items of layer \"{}\", but has {}. Give both as "
                 "many, in one order.",
                 items, inputs.layer.name(), own);
}

void RequireSameCropAndMirror(const Feed& inputs, const Feed& targets) {
  const TransformationParameter& transform = inputs.layer.transform_param();
  const bool moves_boxes = transform.mirror() || transform.has_expand_param() ||
                           inputs.layer.annotated_data_param().batch_sampler_size() > 0 ||
                           (inputs.layer.phase() == TRAIN &&
                            transform.crop_size() + transform.crop_h() + transform.crop_w() > 0);
  const bool has_boxes =
      inputs.layer.type() == "AnnotatedData" || inputs.layer.type() == "DetectionData";
  RequireMatch(!has_boxes || !moves_boxes, inputs,
               "its mirror, crop, expand_param or batch_sampler", "Remove those.");
  RequireMatch(transform.mirror() == targets.layer.transform_param().mirror(), inputs, "mirror",
               "Set it on both, or on neither.");
  RequireMatch(RandomResizingOf(inputs.layer) == RandomResizingOf(targets.layer), inputs,
               "random_resized_crop", "Give both the same, or remove it.");
  RequireMatch(CropMarginsOf(inputs) == CropMarginsOf(targets), inputs, "crop_size",
               "Give both the same, with images of one size.");
}

void RequireReadableMaskDepth(const Feed& targets) {
  DOPPIO_REQUIRE(!targets.source->LosesAllValues(),
                 "its masks have 16 bits, of which only the upper 8 are read, so every pixel would "
                 "be 0. Save them with 8 bits.");
}

void RequireNoBlending(const Feed& targets) {
  const TransformationParameter& transform = targets.layer.transform_param();
  const char* option = nullptr;
  if (transform.has_random_resized_crop()) {
    option = "random_resized_crop";
  } else if (transform.resize_shorter() > 0) {
    option = "resize_shorter";
  } else if (targets.source->ResizesRecords()) {
    option = "new_height and new_width";
  }
  DOPPIO_REQUIRE(option == nullptr,
                 "its pixels are class numbers, which {} would blend into other classes. Resize "
                 "the files beforehand, and use crop_size.",
                 option);
}

}  // namespace caffe
