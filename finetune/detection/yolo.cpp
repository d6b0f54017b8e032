#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/detection/formats.hpp"
#include "finetune/detection/listings.hpp"
#include "finetune/detection/yolo_settings.hpp"
#include "finetune/images.hpp"
#include "io/text/lines.hpp"
#include "kernels/detection/box.hpp"

namespace caffe::detection {
namespace {

constexpr int kMostUnnamedClasses = 10000;

// The same for an image and its file of labels: the path without the extension, and without any
// folder named images or labels.
Path PairingKey(const Path& file) {
  Path key;
  for (const Path& name : file.parent_path()) {
    key /= IsTitled(name.native(), {"images", "labels"}) ? Path() : name;
  }
  return key / file.stem();
}

// By its first line, as a text file may as well be a caption, a note or a list.
bool IsLabelFile(const DataFolder& folder, const Path& file) {
  const std::string text = AnyTextIn(folder.root / file);
  const std::string_view lines = Trim(text);
  const std::vector<std::string_view> words = SplitWords(lines.substr(0, lines.find('\n')), ",");
  const auto is_number = [](std::string_view word) { return ParseNumber(word).has_value(); };
  return words.size() >= 5 && std::all_of(words.begin(), words.end(), is_number);
}

struct YoloFiles {
  std::vector<std::pair<Path, Path>> pairs;  // Each image, and its labels if it has any.
  std::vector<Path> lone_labels;
  std::vector<Path> other_images;  // In folders that have no labels at all.
};

YoloFiles PairYoloFiles(const DataFolder& folder) {
  const std::vector<Path> images = folder.Images();
  std::set<Path> image_keys;
  for (const Path& image : images) {
    image_keys.insert(PairingKey(image));
  }
  YoloFiles files;
  std::map<Path, Path> labels;
  for (const Path& text : folder.FilesEndingIn(".txt")) {
    if (image_keys.count(PairingKey(text)) > 0) {
      labels[PairingKey(text)] = text;
    } else if (IsLabelFile(folder, text)) {
      files.lone_labels.push_back(text);
    }
  }
  std::set<Path> labelled_folders;
  for (const Path& image : images) {
    if (labels.count(PairingKey(image)) > 0) {
      labelled_folders.insert(image.parent_path());
    }
  }
  for (const Path& image : images) {
    if (labelled_folders.count(image.parent_path()) > 0) {
      files.pairs.emplace_back(image, labels[PairingKey(image)]);
    } else {
      files.other_images.push_back(image);
    }
  }
  return files;
}

// `numbers` are the centre and the size of a box, or the points of an outline.
Box YoloBox(const std::vector<float>& numbers, bool has_keypoints) {
  if (numbers.size() == 4 || (has_keypoints && numbers.size() > 4)) {
    DOPPIO_REQUIRE(numbers[2] >= 0 && numbers[3] >= 0, "the box has a negative width or height.");
    return BoxAround(numbers[0], numbers[1], numbers[2], numbers[3]);
  }
  DOPPIO_REQUIRE(numbers.size() >= 6 && numbers.size() % 2 == 0,
                 "a line must have a class, then the x and y of a box's center, its width and its "
                 "height; or a class, then the x and y of three or more points.");
  Box box = {numbers[0], numbers[1], numbers[0], numbers[1]};
  for (size_t i = 2; i < numbers.size(); i += 2) {
    box = {std::min(box.xmin, numbers[i]), std::min(box.ymin, numbers[i + 1]),
           std::max(box.xmax, numbers[i]), std::max(box.ymax, numbers[i + 1])};
  }
  return box;
}

Annotations::Object YoloObject(const std::string& line, const FoundBoxes& boxes,
                               bool has_keypoints) {
  const std::vector<std::string_view> spaced = SplitWords(line);
  DOPPIO_REQUIRE(spaced.size() < 5 || SplitWords(spaced[1], ",").size() < 2,
                 "\"{}\" has a decimal comma. Write a point.", spaced[1]);
  std::vector<float> numbers;
  for (const std::string_view word : SplitWords(line, ",")) {
    const std::optional<double> number = ParseNumber(word);
    DOPPIO_REQUIRE(number, "\"{}\" is not a number.", word);
    numbers.push_back(static_cast<float>(*number));
  }
  const float label = numbers[0];
  DOPPIO_REQUIRE(label >= 0 && label == std::floor(label) &&
                     (label < kMostUnnamedClasses || !boxes.class_names.empty()),
                 "the class is {}, but must be a whole number, counted from 0.", label);
  DOPPIO_REQUIRE(boxes.class_names.empty() || label < static_cast<float>(boxes.class_names.size()),
                 "the class is {}, but {} names only the classes 0 to {}.", label, boxes.class_file,
                 boxes.class_names.size() - 1);
  const Box box = YoloBox({numbers.begin() + 1, numbers.end()}, has_keypoints);
  DOPPIO_REQUIRE(std::min(box.xmin, box.ymin) >= -0.1F && std::max(box.xmax, box.ymax) <= 1.1F,
                 "the box from ({:.3g}, {:.3g}) to ({:.3g}, {:.3g}) reaches far outside its image. "
                 "YOLO's numbers are fractions of the image, from 0 to 1.",
                 box.xmin, box.ymin, box.xmax, box.ymax);
  return {static_cast<int>(label), box.corners(), false};
}

void NameClassesByNumber(FoundBoxes* boxes) {
  for (const FoundImage& image : boxes->images) {
    for (const Annotations::Object& object : image.annotations.objects) {
      while (static_cast<int>(boxes->class_names.size()) <= object.label) {
        boxes->class_names.push_back(std::to_string(boxes->class_names.size()));
      }
    }
  }
}

}  // namespace

bool HasYolo(const DataFolder& folder) {
  if (!folder.given.empty()) {
    return HasExtension(folder.given, ".yaml") || HasExtension(folder.given, ".yml");
  }
  const YoloFiles files = PairYoloFiles(folder);
  return std::any_of(files.pairs.begin(), files.pairs.end(), [&](const auto& pair) {
    const Path& labels = pair.second;
    return !labels.empty() &&
           (HasFolderTitled(labels.parent_path(), {"labels"}) || IsLabelFile(folder, labels));
  });
}

FoundBoxes ReadYolo(const DataFolder& folder) {
  const YoloSettings settings(folder);
  const YoloFiles files = PairYoloFiles(folder);
  FoundBoxes boxes = {settings.class_names, settings.path,
                      std::vector<FoundImage>(files.pairs.size()), /*in_fractions=*/true};
  if (boxes.class_names.empty()) {
    boxes.class_file = folder.root;
    TakeClassList(folder, &boxes);
  }
  CheckEach(files.pairs.size() + files.lone_labels.size(), [&](size_t i) {
    DOPPIO_REQUIRE(i < files.pairs.size(),
                   "{}: its image is missing. It should have the same name.",
                   (folder.root / files.lone_labels[i - files.pairs.size()]).string());
    const auto& [image, labels] = files.pairs[i];
    Annotations annotations = {folder.root / (labels.empty() ? image : labels), 0, 0, {}};
    for (const TextLine& line :
         labels.empty() ? std::vector<TextLine>() : ReadLines(annotations.path)) {
      annotations.objects.push_back(At(fmt::format("{}:{}", annotations.path, line.number), [&] {
        return YoloObject(line.text, boxes, settings.has_keypoints);
      }));
    }
    boxes.images[i] = {image, settings.PartOf(image), std::move(annotations)};
  });
  NameClassesByNumber(&boxes);
  TakeImageLists(folder, &boxes);
  WarnOfUnannotated(folder, files.other_images);
  const auto is_bare = [](const auto& pair) { return pair.second.empty(); };
  if (const auto bare = std::find_if(files.pairs.begin(), files.pairs.end(), is_bare);
      bare != files.pairs.end()) {
    LOG(WARNING) << "There is no file of labels for "
                 << Counted(std::count_if(bare, files.pairs.end(), is_bare), "image")
                 << ", such as " << (folder.root / bare->first).string()
                 << ". As in YOLO, such an image counts as having no objects.";
  }
  return boxes;
}

}  // namespace caffe::detection
