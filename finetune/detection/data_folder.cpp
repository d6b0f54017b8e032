#include "finetune/detection/data_folder.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <strings.h>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/lines.hpp"

namespace caffe::detection {
namespace {

// `above` has the folders on the way here, as links may form a circle.
void AddFilesBelow(const Path& root, const Path& folder, std::set<Path> above,
                   std::vector<Path>* files) {
  std::error_code error;
  const bool is_a_run = !folder.empty() && exists(root / folder / "solver.prototxt", error);
  if (is_a_run || !above.insert(std::filesystem::canonical(root / folder, error)).second) {
    return;
  }
  const auto options = std::filesystem::directory_options::skip_permission_denied;
  for (std::filesystem::directory_iterator entry(root / folder, options, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name[0] == '.' || name == "__MACOSX" || name == "lost+found") {
      continue;
    }
    if (std::error_code ignored; entry->is_directory(ignored)) {
      AddFilesBelow(root, folder / name, above, files);
    } else {
      files->push_back(folder / name);
    }
  }
  DOPPIO_REQUIRE(!error, "{}: cannot list the folder: {}.", (root / folder).string(),
                 error.message());
}

}  // namespace

Part PartNamedIn(const Path& path) {
  Part part = Part::kUnsaid;
  for (const std::string_view word : SplitWords(path.native(), "/_-.")) {
    if (IsTitled(word, {"train", "training", "trainval", "trainset"})) {
      part = Part::kTraining;
    } else if (IsTitled(word, {"val", "valid", "validation", "valset"})) {
      part = Part::kValidation;
    } else if (IsTitled(word, {"test", "testing", "testset"})) {
      part = Part::kTest;
    }
  }
  return part;
}

bool HasFolderTitled(const Path& path, std::initializer_list<std::string_view> titles) {
  return std::any_of(path.begin(), path.end(),
                     [&](const Path& name) { return IsTitled(name.native(), titles); });
}

bool HasExtension(const Path& file, const char* extension) {
  return strcasecmp(file.extension().c_str(), extension) == 0;
}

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
  AddFilesBelow(root, "", {}, &files);
  std::sort(files.begin(), files.end());
}

std::vector<Path> DataFolder::Images() const {
  std::vector<Path> images;
  std::copy_if(files.begin(), files.end(), std::back_inserter(images),
               [](const Path& file) { return IsNamedLikeAPicture(file); });
  return images;
}

std::vector<Path> DataFolder::FilesEndingIn(const char* extension) const {
  std::vector<Path> found;
  std::copy_if(files.begin(), files.end(), std::back_inserter(found),
               [&](const Path& file) { return HasExtension(file, extension); });
  return found;
}

}  // namespace caffe::detection
