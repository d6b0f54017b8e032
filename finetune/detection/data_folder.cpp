#include "finetune/detection/data_folder.hpp"

#include <algorithm>
#include <iterator>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/lines.hpp"

namespace caffe::detection {

std::string AnyTextIn(const Path& file) {
  try {
    return ReadText(file);
  } catch (const Error&) {
    return "";
  }
}

DataFolder::DataFolder(const std::string& path) {
  const Path whole = std::filesystem::absolute(path);
  std::error_code ignored;
  const bool is_folder = is_directory(whole, ignored);
  root = std::filesystem::weakly_canonical(is_folder ? whole : whole.parent_path(), ignored);
  if (!is_folder) {
    given = whole.filename();
    if (IsTitled(root.filename().native(), {"annotations"})) {
      given = root.filename() / given;
      root = root.parent_path();
    }
  }
  files = FilesBelow(root);
}

std::vector<Path> DataFolder::Images() const {
  std::vector<Path> images;
  std::copy_if(files.begin(), files.end(), std::back_inserter(images),
               [](const Path& file) { return IsNamedLikeAnImage(file); });
  return images;
}

std::vector<Path> DataFolder::FilesEndingIn(const char* extension) const {
  std::vector<Path> found;
  std::copy_if(files.begin(), files.end(), std::back_inserter(found),
               [&](const Path& file) { return HasExtension(file, extension); });
  return found;
}

std::vector<Path> DataFolder::Whole(std::vector<Path> paths) const {
  for (Path& path : paths) {
    path = root / path;
  }
  return paths;
}

}  // namespace caffe::detection
