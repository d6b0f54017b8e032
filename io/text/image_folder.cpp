#include "io/text/image_folder.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include <strings.h>

#include "base/check.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

// Besides dot files: what an archive made on a Mac, and Windows, leave among images.
bool IsHidden(const std::string& name) {
  return name[0] == '.' || name == "__MACOSX" || name == "Thumbs.db" || name == "desktop.ini";
}

std::vector<std::string> VisibleNamesIn(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!IsHidden(entry->path().filename())) {
      names.push_back(entry->path().filename());
    }
  }
  DOPPIO_REQUIRE(!error, "{}: cannot list the folder: {}.", folder.string(), error.message());
  std::sort(names.begin(), names.end());
  return names;
}

using Names = std::vector<std::string>;

bool IsFolder(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored);
}

Names FoldersIn(const std::filesystem::path& folder) {
  Names names = VisibleNamesIn(folder);
  names.erase(std::remove_if(names.begin(), names.end(),
                             [&](const std::string& name) { return !IsFolder(folder / name); }),
              names.end());
  return names;
}

// The sub-folders that have the classes of each split. "" is the folder itself.
struct SplitFolders {
  Names training = {""};
  Names test = {""};
};

// Such as seg_train and seg_test. Many a class has such a word in its name, so these are splits
// only if they hold the same sub-folders.
SplitFolders FindSplitsByWord(const std::filesystem::path& root, const Names& folders) {
  const auto with_word = [&](std::initializer_list<std::string_view> titles) {
    return std::find_if(folders.begin(), folders.end(), [&](const std::string& name) {
      const std::vector<std::string_view> words = SplitWords(name, "_-.");
      return std::any_of(words.begin(), words.end(),
                         [&](std::string_view word) { return IsTitled(word, titles); });
    });
  };
  const auto training = with_word({"train", "training"});
  const Names classes = training == folders.end() ? Names() : FoldersIn(root / *training);
  for (const auto other :
       {with_word({"val", "valid", "validation"}), with_word({"test", "testing"})}) {
    if (!classes.empty() && other != folders.end() && other != training &&
        FoldersIn(root / *other) == classes) {
      return {{*training}, {*other}};
    }
  }
  return {};
}

// A class may be named "train" too, so the name alone does not make a split.
SplitFolders FindSplits(const std::filesystem::path& root) {
  const Names folders = FoldersIn(root);
  size_t named = 0;
  bool nested = false;
  const auto titled = [&](std::initializer_list<std::string_view> titles) {
    Names found;
    for (const std::string& name : folders) {
      if (IsTitled(name, titles)) {
        found.push_back(name);
        ++named;
        nested = nested || !FoldersIn(root / name).empty();
      }
    }
    return found;
  };
  const Names training = titled({"train", "training", "trainset", "trainingset"});
  const Names validation = titled({"val", "valid", "validation", "valset", "validationset", "dev"});
  const Names test = titled({"test", "testing", "testset", "eval"});
  const bool has_both = !training.empty() && named > training.size();
  const bool has_no_other = named == folders.size();
  if (has_both ? has_no_other || nested : has_no_other && nested) {
    return {training, validation.empty() ? test : validation};
  }
  return FindSplitsByWord(root, folders);
}

Names ClassNamesIn(const std::filesystem::path& root, const SplitFolders& splits) {
  std::set<std::string> names;
  const auto add = [&](const Names& parts) {
    std::set<std::string> own;
    for (const std::string& part : parts) {
      const Names folders = FoldersIn(root / part);
      own.insert(folders.begin(), folders.end());
    }
    names.insert(own.begin(), own.end());
    return own.size();
  };
  const size_t trained = add(splits.training);
  const size_t tested = add(splits.test);
  DOPPIO_REQUIRE(trained == 0 || tested == 0 || names.size() < trained + tested,
                 "{}: \"{}\" and \"{}\" have no class in common. Give both a sub-folder for each "
                 "class, or make one of them the source.",
                 root.string(), splits.training[0], splits.test[0]);
  return {names.begin(), names.end()};
}

class FolderWalk {
 public:
  FolderWalk(const std::string& root, Names class_names)
      : root_(root), found_{std::move(class_names), {}, {}} {}

  ImageFolder Run(const Names& parts) {
    const Names& classes = found_.class_names;
    for (const std::filesystem::path part : parts) {
      for (const std::string& name : VisibleNamesIn(root_ / part)) {
        if (IsFolder(root_ / part / name)) {
          visited_ = {Resolved(""), Resolved(part)};
          const auto label =
              std::lower_bound(classes.begin(), classes.end(), name) - classes.begin();
          AddToClass(part / name, static_cast<double>(label));
        } else {
          found_.strays.push_back(part / name);
        }
      }
    }
    return std::move(found_);
  }

 private:
  std::string Resolved(const std::filesystem::path& path) const {
    std::error_code ignored;
    return std::filesystem::canonical(root_ / path, ignored);
  }

  void AddToClass(const std::filesystem::path& folder, double label) {
    if (!visited_.insert(Resolved(folder)).second) {
      return;
    }
    for (const std::string& name : VisibleNamesIn(root_ / folder)) {
      const std::filesystem::path path = folder / name;
      if (IsFolder(root_ / path)) {
        AddToClass(path, label);
      } else if (IsNamedLikeAnImage(name)) {
        found_.images.push_back({path, {label}, static_cast<int>(found_.images.size()) + 1});
      } else {
        found_.strays.push_back(path);
      }
    }
  }

  std::filesystem::path root_;
  std::set<std::string> visited_;  // For this class, as links may form a circle.
  ImageFolder found_;
};

}  // namespace

bool IsNamedLikeAnImage(const std::string& file) {
  constexpr std::array kExtensions = {".apng", ".arw",  ".avif", ".bmp", ".cr2",  ".cr3",  ".dcm",
                                      ".dib",  ".dng",  ".exr",  ".gif", ".heic", ".heif", ".hif",
                                      ".j2k",  ".jfif", ".jp2",  ".jpe", ".jpeg", ".jpg",  ".jxl",
                                      ".mpo",  ".nef",  ".pam",  ".pbm", ".pfm",  ".pgm",  ".png",
                                      ".pnm",  ".ppm",  ".ras",  ".tga", ".tif",  ".tiff", ".webp"};
  const std::string name = file.substr(file.find_last_of("/\\") + 1);
  const size_t dot = name.rfind('.');
  return dot != std::string::npos && name[0] != '.' &&
         std::any_of(kExtensions.begin(), kExtensions.end(),
                     [&](const char* known) { return strcasecmp(known, &name[dot]) == 0; });
}

ImageFolder ReadImageFolder(const std::string& folder, Split split) {
  const SplitFolders splits = FindSplits(folder);
  const Names& parts = split == Split::kTraining ? splits.training : splits.test;
  DOPPIO_REQUIRE(
      !parts.empty(), "{}: its folders are splits, but none is {}.", folder,
      split == Split::kTraining ? "train/" : "val/ or test/. Add one, or set validation_share");
  ImageFolder found = FolderWalk(folder, ClassNamesIn(folder, splits)).Run(parts);
  const std::filesystem::path part = std::filesystem::path(folder) / parts[0];
  DOPPIO_REQUIRE(!found.images.empty(),
                 "{}: {}. Put the images of each class in a folder of its own, such as {}.",
                 part.string(),
                 FoldersIn(part).empty() ? "the folder has no sub-folders"
                                         : "none of its sub-folders has an image",
                 (part / "cats/").string());
  return found;
}

}  // namespace caffe
