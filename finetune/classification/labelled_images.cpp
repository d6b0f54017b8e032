#include "finetune/classification/labelled_images.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/classification/class_list.hpp"
#include "finetune/images.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

using std::filesystem::path;

std::vector<path> EntriesOf(const path& folder) {
  std::error_code ignored;
  std::vector<path> entries(std::filesystem::directory_iterator(folder, ignored), {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

bool IsNamedLikeAList(const path& file) {
  return IsTitled(file.extension().string(), {"csv", "tsv", "txt", "lst"});
}

// The first list in the folder that has one of these names. A .txt file that is named for labels
// lists the classes instead.
std::optional<path> ListIn(const path& folder, std::initializer_list<std::string_view> titles) {
  for (const path& entry : EntriesOf(folder)) {
    const std::string stem = entry.stem();
    const bool names_classes =
        IsTitled(entry.extension().string(), {"txt"}) && IsTitled(stem, {"labels"});
    if (IsNamedLikeAList(entry) && IsTitled(stem, titles) && !names_classes) {
      return entry;
    }
  }
  return std::nullopt;
}

std::optional<path> TrainingListIn(const path& folder) {
  return ListIn(folder, {"train", "training", "trainlabels", "labels", "annotations", "metadata",
                         "list", "data"});
}

std::vector<LabelledImage> ImagesOf(const ImageFolder& found, const path& folder) {
  std::vector<LabelledImage> images;
  images.reserve(found.images.size());
  const path root = std::filesystem::absolute(folder);
  for (const ListedImage& image : found.images) {
    images.push_back({image.path, root / image.path,
                      found.class_names[static_cast<size_t>(image.labels[0])],
                      (folder / image.path).parent_path()});
  }
  return images;
}

// Nothing if there is none, or if it has no classes, as a competition's test/ has not.
std::vector<LabelledImage> ValidationFolderOf(const path& folder, const ImageFolder& training) {
  try {
    const ImageFolder found = ReadImageFolder(folder, Split::kTest);
    return found.images[0].path == training.images[0].path ? std::vector<LabelledImage>()
                                                           : ImagesOf(found, folder);
  } catch (const Error& error) {
    LOG(INFO) << "There is no folder to validate on: " << error.what();
    return {};
  }
}

LabelledImages ReadClassFolders(const path& folder, const ImageFolder& found) {
  LabelledImages images = {ImagesOf(found, folder), ValidationFolderOf(folder, found)};
  std::set<std::string> used;
  for (const auto* split : {&images.training, &images.validation}) {
    for (const LabelledImage& image : *split) {
      used.insert(image.class_name);
    }
  }
  CheckEach(found.class_names.size(), [&](size_t label) {
    DOPPIO_REQUIRE(used.count(found.class_names[label]) > 0,
                   "{}: the folder of the class \"{}\" has no images. Add some, or remove it.",
                   folder.string(), found.class_names[label]);
  });
  LOG_IF(WARNING, !found.strays.empty())
      << folder.string() << ": leaving out " << Counted(found.strays.size(), "file") << ", such as "
      << found.strays[0] << ". Only images in a class's folder are read.";
  return images;
}

LabelledImages ReadLists(const path& folder, const path& training) {
  LabelledImages images = ReadClassList(training);
  if (const auto list = ListIn(folder, {"val", "valid", "validation"})) {
    const LabelledImages more = ReadClassList(*list);
    images.validation.insert(images.validation.end(), more.training.begin(), more.training.end());
    images.validation.insert(images.validation.end(), more.validation.begin(),
                             more.validation.end());
  }
  return images;
}

}  // namespace

bool MayHaveLabelledImages(const std::string& data) {
  if (std::error_code ignored; !std::filesystem::is_directory(data, ignored)) {
    return IsNamedLikeAList(data);
  }
  const std::vector<path> entries = EntriesOf(data);
  return TrainingListIn(data) || std::any_of(entries.begin(), entries.end(), [](const path& entry) {
           std::error_code ignored;
           return is_directory(entry, ignored);
         });
}

LabelledImages ReadLabelledImages(const std::string& data) {
  if (std::error_code ignored; !std::filesystem::is_directory(data, ignored)) {
    return ReadClassList(data);
  }
  // Folders of classes come first, and a list serves where they are not there.
  const std::optional<path> list = TrainingListIn(data);
  std::optional<ImageFolder> found;
  try {
    found = ReadImageFolder(data, Split::kTraining);
  } catch (const Error&) {
    if (!list) {
      throw;
    }
  }
  const bool has_classes = found && found->images.front().labels != found->images.back().labels;
  return list && !has_classes ? ReadLists(data, *list) : ReadClassFolders(data, *found);
}

}  // namespace caffe
