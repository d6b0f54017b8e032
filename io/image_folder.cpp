#include "io/image_folder.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include <strings.h>

#include "base/check.hpp"

namespace caffe {
namespace {

// Besides dot files: what an archive made on a Mac, and Windows, leave among pictures.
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

class FolderWalk {
 public:
  explicit FolderWalk(const std::string& root) : root_(root) {}

  ImageFolder Run() {
    for (const std::string& name : VisibleNamesIn(root_)) {
      if (IsFolder(name)) {
        found_.class_names.push_back(name);
        visited_ = {Resolved("")};
        AddToLastClass(name);
      } else {
        found_.strays.push_back(name);
      }
    }
    return std::move(found_);
  }

 private:
  bool IsFolder(const std::filesystem::path& path) const {
    std::error_code ignored;
    return std::filesystem::is_directory(root_ / path, ignored);
  }

  std::string Resolved(const std::filesystem::path& path) const {
    std::error_code ignored;
    return std::filesystem::canonical(root_ / path, ignored);
  }

  void AddToLastClass(const std::filesystem::path& folder) {
    if (!visited_.insert(Resolved(folder)).second) {
      return;
    }
    const auto label = static_cast<double>(found_.class_names.size() - 1);
    for (const std::string& name : VisibleNamesIn(root_ / folder)) {
      const std::filesystem::path path = folder / name;
      if (IsFolder(path)) {
        AddToLastClass(path);
      } else if (IsNamedLikeAPicture(name)) {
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

bool IsNamedLikeAPicture(const std::string& file) {
  constexpr std::array kExtensions = {".jpg", ".jpeg", ".jfif", ".png", ".bmp",  ".pnm",
                                      ".ppm", ".pgm",  ".pbm",  ".tif", ".tiff", ".webp"};
  const std::filesystem::path path = file;
  const std::string extension = path.extension();
  return path.filename().string()[0] != '.' &&
         std::any_of(kExtensions.begin(), kExtensions.end(),
                     [&](const char* known) { return strcasecmp(known, extension.c_str()) == 0; });
}

ImageFolder ReadImageFolder(const std::string& folder) {
  ImageFolder found = FolderWalk(folder).Run();
  DOPPIO_REQUIRE(!found.images.empty(),
                 "{0}: {1}. Put the JPEG, PNG, BMP, PNM, TIFF or WebP files of each class in a "
                 "folder of its own, such as {2}.",
                 folder,
                 found.class_names.empty() ? "the folder has no sub-folders"
                                           : "none of its sub-folders has a picture",
                 (std::filesystem::path(folder) / "cats/").string());
  return found;
}

}  // namespace caffe
