#include "finetune/detection/data_set.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/detection/box_checks.hpp"
#include "finetune/detection/formats.hpp"
#include "finetune/images.hpp"
#include "finetune/layouts/repeats.hpp"

namespace caffe::detection {
namespace {

struct BoxFormat {
  bool (*is_in)(const DataFolder& folder);
  FoundBoxes (*read)(const DataFolder& folder);
};

constexpr BoxFormat kBoxFormats[] = {{HasCoco, ReadCoco}, {HasVoc, ReadVoc}, {HasYolo, ReadYolo}};

const BoxFormat* FormatOf(const DataFolder& folder) {
  const auto* const format =
      std::find_if(std::begin(kBoxFormats), std::end(kBoxFormats),
                   [&](const BoxFormat& each) { return each.is_in(folder); });
  return format != std::end(kBoxFormats) ? format : nullptr;
}

// Crowds are not learnt, and do not count.
std::set<int> ClassesIn(const FoundImage& image) {
  std::set<int> labels;
  for (const Annotations::Object& object : image.annotations.objects) {
    if (!object.difficult) {
      labels.insert(object.label);
    }
  }
  return labels;
}

bool HasBoxesIn(Part part, const std::vector<FoundImage>& images) {
  return std::any_of(images.begin(), images.end(), [&](const FoundImage& image) {
    return image.part == part && !ClassesIn(image).empty();
  });
}

// Keeps only images for training and for validation. A test set validates if nothing else does, and
// a set that is alone is trained on, whatever its name.
void ChooseParts(std::vector<FoundImage>* images) {
  const auto rename = [&](Part from, Part to) {
    for (FoundImage& image : *images) {
      image.part = image.part == from ? to : image.part;
    }
  };
  rename(Part::kUnspecified, Part::kTraining);
  for (const Part spare : {Part::kValidation, Part::kTest}) {
    if (!HasBoxesIn(Part::kTraining, *images)) {
      rename(Part::kTraining, Part::kLeftOut);
      rename(spare, Part::kTraining);
    }
  }
  if (!HasBoxesIn(Part::kValidation, *images)) {
    rename(Part::kValidation, Part::kLeftOut);
    rename(Part::kTest, HasBoxesIn(Part::kTest, *images) ? Part::kValidation : Part::kTest);
  }
  const auto is_left_out = [](const FoundImage& image) { return image.part == Part::kLeftOut; };
  const auto first = std::find_if(images->begin(), images->end(), is_left_out);
  LOG_IF(WARNING, first != images->end()) << ForTerminal(fmt::format(
      "Leaving out {}, such as {}: no list has them, or their part of the data has no boxes.",
      Counted(std::count_if(images->begin(), images->end(), is_left_out), "image"),
      first->path.string()));
  rename(Part::kTest, Part::kLeftOut);
  images->erase(std::remove_if(images->begin(), images->end(), is_left_out), images->end());
}

// In any order, and to the digits that any program keeps.
std::multiset<std::string> BoxesAsText(const FoundImage& image) {
  std::multiset<std::string> boxes;
  for (const auto& [label, corners, difficult] : image.annotations.objects) {
    boxes.insert(fmt::format("{} {} {:.5g}", label, difficult, fmt::join(corners, " ")));
  }
  return boxes;
}

void DropRepeatedImages(const Path& root, std::vector<FoundImage>* images) {
  DropRepeats(
      images,
      [&](const FoundImage& image) {
        return ImageUse{root / image.path, image.part == Part::kValidation, image.annotations.path};
      },
      [](const FoundImage& a, const FoundImage& b) { return BoxesAsText(a) == BoxesAsText(b); });
  // If the two parts were the same, only that for validation is left.
  ChooseParts(images);
}

void HoldOutImages(FoundBoxes* boxes) {
  std::vector<std::string> names;
  std::vector<std::set<int>> classes;
  for (const FoundImage& image : boxes->images) {
    names.push_back(image.path);
    classes.push_back(ClassesIn(image));
  }
  const std::vector<bool> held_out = HoldOutByRarestClass(names, classes);
  for (size_t i = 0; i < held_out.size(); ++i) {
    boxes->images[i].part = held_out[i] ? Part::kValidation : Part::kTraining;
  }
}

}  // namespace

bool IsBoxDataSet(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
    return HasExtension(path, ".json") || HasExtension(path, ".yaml") || HasExtension(path, ".yml");
  }
  return FormatOf(DataFolder(path)) != nullptr;
}

BoxDataSet ReadBoxDataSet(const std::string& path) {
  const DataFolder folder(path);
  const BoxFormat* const format = FormatOf(folder);
  DOPPIO_REQUIRE(format != nullptr,
                 "{}: it has no boxes: no JSON file of COCO's instances, no XML files of Pascal "
                 "VOC's, and no text files of YOLO's that are named as the images are.",
                 path);
  FoundBoxes boxes = format->read(folder);
  ChooseParts(&boxes.images);
  DropRepeatedImages(folder.root, &boxes.images);
  FitBoxesToImages(folder.root, &boxes);
  DOPPIO_REQUIRE(HasBoxesIn(Part::kTraining, boxes.images),
                 "{}: no image has a box, so there is nothing to learn.", path);
  CheckClasses(boxes);
  if (!HasBoxesIn(Part::kValidation, boxes.images)) {
    At(path, [&] { HoldOutImages(&boxes); });
  }
  DOPPIO_REQUIRE(HasBoxesIn(Part::kValidation, boxes.images),
                 "{}: too few images have boxes to hold any out for validation. Add more.", path);
  BoxDataSet set = {{boxes.class_names, {}}, {boxes.class_names, {}}};
  for (FoundImage& image : boxes.images) {
    Instances& instances = image.part == Part::kTraining ? set.training : set.validation;
    instances.images.push_back({folder.root / image.path, std::move(image.annotations)});
  }
  return set;
}

}  // namespace caffe::detection
