#include "finetune/detection/listings.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/images.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/lines.hpp"

namespace caffe::detection {
namespace {

struct ListedName {
  std::string stem;
  Part part;
  std::string place;
};

// With no number in its name, as train_12.txt has the boxes of an image.
bool IsTextTitled(const Path& file, std::initializer_list<std::string_view> titles) {
  const std::string stem = file.stem();
  return HasExtension(file, ".txt") && stem.find_first_of("0123456789") == std::string::npos &&
         IsTitled(stem, titles);
}

bool IsClassList(const Path& file) {
  return HasExtension(file, ".names") || HasExtension(file, ".labels") ||
         IsTextTitled(file, {"classes", "classnames", "labels", "labellist", "names"});
}

// VOC's ImageSets/ also has lists for its other challenges, beside Main/.
bool IsImageList(const Path& file) {
  const Path folder = file.parent_path();
  const bool is_for_another = IsTitled(folder.parent_path().filename().native(), {"imagesets"}) &&
                              !IsTitled(folder.filename().native(), {"main"});
  return !is_for_another && !HasFolderTitled(folder, {"labels"}) &&
         IsTextTitled(file, {"train", "trainval", "val", "valid", "validation", "test"});
}

// A line is the path of an image, or its name without the extension.
std::vector<ListedName> ListedNames(const DataFolder& folder) {
  std::vector<ListedName> names;
  for (const Path& file : folder.files) {
    if (!IsImageList(file)) {
      continue;
    }
    for (const TextLine& line : ReadLines(folder.root / file)) {
      const std::string text(Trim(line.text));
      const Path name = text.substr(text.find_last_of("/\\") + 1);
      names.push_back({IsNamedLikeAPicture(name) ? name.stem() : name, PartNamedIn(file.stem()),
                       fmt::format("{}:{}", (folder.root / file).string(), line.number)});
    }
  }
  return names;
}

}  // namespace

void TakeClassList(const DataFolder& folder, FoundBoxes* boxes) {
  std::vector<Path> lists;
  std::copy_if(folder.files.begin(), folder.files.end(), std::back_inserter(lists), IsClassList);
  const auto depth = [](const Path& file) { return std::distance(file.begin(), file.end()); };
  const auto list = std::min_element(lists.begin(), lists.end(), [&](const Path& a, const Path& b) {
    return depth(a) < depth(b);
  });
  if (list == lists.end()) {
    return;
  }
  boxes->class_file = folder.root / *list;
  for (const TextLine& line : ReadLines(boxes->class_file)) {
    boxes->class_names.emplace_back(Trim(line.text));
  }
}

void TakeImageLists(const DataFolder& folder, FoundBoxes* boxes) {
  const auto is_unsaid = [](const FoundImage& image) { return image.part == Part::kUnsaid; };
  if (std::none_of(boxes->images.begin(), boxes->images.end(), is_unsaid)) {
    return;
  }
  std::set<std::string> stems;
  for (const Path& image : folder.Images()) {
    stems.insert(image.stem());
  }
  const std::vector<ListedName> names = ListedNames(folder);
  // VOC lists its test images whether or not they are there.
  CheckEach(names.size(), [&](size_t i) {
    DOPPIO_REQUIRE(names[i].part == Part::kTest || stems.count(names[i].stem) > 0,
                   "{}: there is no image named \"{}\" in {}.", names[i].place, names[i].stem,
                   folder.root.string());
  });
  // trainval.txt repeats the images of val.txt.
  std::map<std::string, Part> parts;
  bool lists_training = false;
  for (const ListedName& name : names) {
    Part& part = parts[name.stem];
    part = part == Part::kUnsaid || name.part == Part::kValidation ? name.part : part;
    lists_training = lists_training || part == Part::kTraining;
  }
  const Part unlisted = lists_training ? Part::kLeftOut : Part::kUnsaid;
  for (FoundImage& image : boxes->images) {
    if (is_unsaid(image)) {
      const auto listed = parts.find(image.path.stem());
      image.part = listed != parts.end() ? listed->second : unlisted;
    }
  }
}

void WarnOfUnannotated(const DataFolder& folder, const std::vector<Path>& images) {
  LOG_IF(WARNING, !images.empty()) << ForTerminal(
      fmt::format("Leaving out {} with no annotation, such as {}.", Counted(images.size(), "image"),
                  (folder.root / images[0]).string()));
}

}  // namespace caffe::detection
