#include "finetune/classification/labelled_images.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/classification/label_list.hpp"
#include "finetune/images.hpp"
#include "finetune/layouts/repeats.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

bool IsNamedLikeAList(const Path& file) {
  return IsTitled(file.extension().string(), {"csv", "tsv", "txt", "lst"});
}

// The list in the folder that is named for the part, or else has the earliest of the titles. A .txt
// file that is named for labels lists the classes instead.
std::optional<Path> ListIn(const Path& folder, Part part,
                           std::initializer_list<std::string_view> titles) {
  std::vector<Path> lists;
  for (const Path& file : ListFolder(folder).files) {
    const std::string stem = file.stem();
    if (IsNamedLikeAList(file) && !(HasExtension(file, ".txt") && IsTitled(stem, {"labels"}))) {
      if (PartNamed(stem) == part) {
        return file;
      }
      lists.push_back(file);
    }
  }
  for (const std::string_view title : titles) {
    for (const Path& list : lists) {
      if (IsTitled(list.stem().native(), {title})) {
        return list;
      }
    }
  }
  return std::nullopt;
}

std::optional<Path> TrainingListIn(const Path& folder) {
  return ListIn(folder, Part::kTraining,
                {"trainlabels", "labels", "annotations", "metadata", "list", "data"});
}

void AddImagesOf(const ImageFolder& found, const Path& folder, Part part,
                 std::vector<LabelledImage>* images) {
  for (const ListedImage& image : found.images) {
    images->push_back({image.path, AbsolutePathOf(folder / image.path),
                       found.class_names[static_cast<size_t>(image.labels[0])],
                       (folder / image.path).parent_path(), part});
  }
}

// Nothing if there is none, or if it has no classes, as a competition's test/ has not.
std::vector<LabelledImage> ValidationFolderOf(const Path& folder, const ImageFolder& training) {
  std::vector<LabelledImage> images;
  try {
    const ImageFolder found = ReadImageFolder(folder, Split::kTest);
    if (found.images[0].path != training.images[0].path) {
      AddImagesOf(found, folder, Part::kValidation, &images);
    }
  } catch (const Error& error) {
    LOG(INFO) << "There is no folder to validate on: " << error.what();
  }
  return images;
}

std::set<std::string> ClassesOf(const std::vector<LabelledImage>& images) {
  std::set<std::string> names;
  for (const LabelledImage& image : images) {
    names.insert(image.class_name);
  }
  return names;
}

bool HasImagesFor(Part part, const std::vector<LabelledImage>& images) {
  return std::any_of(images.begin(), images.end(),
                     [&](const LabelledImage& image) { return image.part == part; });
}

std::vector<LabelledImage> ReadClassFolders(const Path& folder, const ImageFolder& found) {
  std::vector<LabelledImage> images = ValidationFolderOf(folder, found);
  AddImagesOf(found, folder, Part::kTraining, &images);
  const std::set<std::string> used = ClassesOf(images);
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

// Where no list is for validation, a folder of the same classes may be.
std::vector<LabelledImage> ReadLists(const Path& folder, const Path& training,
                                     const std::optional<ImageFolder>& found) {
  std::vector<LabelledImage> images = ReadLabelList(training);
  std::vector<LabelledImage> more;
  if (const auto list =
          ListIn(folder, Part::kValidation, {"vallabels", "validlabels", "validationlabels"})) {
    more = ReadLabelList(*list);
  } else if (found && !HasImagesFor(Part::kValidation, images)) {
    more = ValidationFolderOf(folder, *found);
    const std::set<std::string> listed = ClassesOf(images);
    const std::set<std::string> own = ClassesOf(more);
    if (!std::includes(listed.begin(), listed.end(), own.begin(), own.end())) {
      more.clear();
    }
  }
  for (const LabelledImage& image : more) {
    images.emplace_back(image).part = Part::kValidation;
  }
  return images;
}

// Folders such as train_images/ and test_images/ are no classes.
bool HasClasses(const ImageFolder& found) {
  const auto is_class = [](const std::string& name) {
    return PartNamedIn(name) == Part::kUnspecified;
  };
  return found.images.front().labels != found.images.back().labels &&
         std::any_of(found.class_names.begin(), found.class_names.end(), is_class);
}

// A list comes first, as the folders beside it may be named for anything.
std::vector<LabelledImage> ReadFolder(const Path& folder) {
  const std::optional<Path> list = TrainingListIn(folder);
  std::optional<ImageFolder> found;
  try {
    found = ReadImageFolder(folder, Split::kTraining);
  } catch (const Error&) {
    if (!list) {
      throw;
    }
  }
  if (list && (!found || !HasClasses(*found) || IsLabelList(*list))) {
    LOG(INFO) << "Taking the classes from " << ForTerminal(*list) << ".";
    return ReadLists(folder, *list, found);
  }
  LOG_IF(WARNING, list.has_value())
      << ForTerminal(list.value_or(""))
      << ": it does not give the classes of these images, so the folders' names do.";
  return ReadClassFolders(folder, *found);
}

}  // namespace

bool MayHaveLabelledImages(const std::string& data) {
  if (std::error_code ignored; !std::filesystem::is_directory(data, ignored)) {
    return IsNamedLikeAList(data);
  }
  return TrainingListIn(data) || !ListFolder(data).folders.empty();
}

LabelledImages ReadLabelledImages(const std::string& data) {
  std::error_code ignored;
  std::vector<LabelledImage> images =
      std::filesystem::is_directory(data, ignored) ? ReadFolder(data) : ReadLabelList(data);
  // A test set validates if nothing else does.
  const Part held_out = HasImagesFor(Part::kValidation, images) ? Part::kValidation : Part::kTest;
  const auto is_spare = [&](const LabelledImage& image) {
    return image.part == Part::kTest && held_out != Part::kTest;
  };
  images.erase(std::remove_if(images.begin(), images.end(), is_spare), images.end());
  DropRepeats(
      &images,
      [&](const LabelledImage& image) {
        return ImageUse{image.path, image.part == held_out, image.place};
      },
      [](const LabelledImage& a, const LabelledImage& b) { return a.class_name == b.class_name; });
  LabelledImages split;
  for (LabelledImage& image : images) {
    (image.part == held_out ? split.validation : split.training).push_back(std::move(image));
  }
  return split;
}

}  // namespace caffe
