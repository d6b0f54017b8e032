#include "finetune/detection/listings.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/layouts/class_names.hpp"
#include "finetune/layouts/image_lists.hpp"
#include "io/text/lines.hpp"

namespace caffe::detection {
namespace {

// VOC's ImageSets/ also has lists for its other challenges, beside Main/.
bool MayListImages(const Path& file) {
  const Path folder = file.parent_path();
  const bool is_for_another = IsTitled(folder.parent_path().filename().native(), {"imagesets"}) &&
                              !IsTitled(folder.filename().native(), {"main"});
  return !is_for_another && !HasFolderTitled(folder, {"labels"});
}

}  // namespace

void TakeClassList(const DataFolder& folder, FoundBoxes* boxes) {
  const ClassList list = ReadClassNames(folder.Whole(folder.files));
  for (const ListedClass& listed : list.classes) {
    boxes->class_file = list.path;
    boxes->class_names.push_back(listed.name);
  }
}

void TakeImageLists(const DataFolder& folder, FoundBoxes* boxes) {
  const auto is_unsaid = [](const FoundImage& image) { return image.part == Part::kUnspecified; };
  if (std::none_of(boxes->images.begin(), boxes->images.end(), is_unsaid)) {
    return;
  }
  std::vector<Path> files;
  std::copy_if(folder.files.begin(), folder.files.end(), std::back_inserter(files), MayListImages);
  std::set<Path> annotated;
  for (const FoundImage& image : boxes->images) {
    annotated.insert(folder.root / image.path);
  }
  const std::map<Path, Part> parts =
      ReadPartLists(PartListsAmong(folder.Whole(files)), folder.Whole(folder.Images()), annotated);
  const Part unlisted = PartOfUnlisted(parts);
  for (FoundImage& image : boxes->images) {
    if (is_unsaid(image)) {
      const auto listed = parts.find(folder.root / image.path);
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
