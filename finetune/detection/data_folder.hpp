// The files of a data set, and what their names say.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace caffe::detection {

using Path = std::filesystem::path;

// What an image is for.
enum class Part { kUnsaid, kTraining, kValidation, kTest, kLeftOut };

// By the last word of `path` that says so, as in "images/val2017" or "instances_train".
Part PartNamedIn(const Path& path);

// Whether any folder's name in `path` IsTitled so.
bool HasFolderTitled(const Path& path, std::initializer_list<std::string_view> titles);

// Whether the file's name ends in `extension`, such as ".xml", in any case.
bool HasExtension(const Path& file, const char* extension);

// Nothing if the file cannot be read, or is not text.
std::string AnyTextIn(const Path& file);

struct DataFolder {
  // `path` is the folder, or a file in it or in its annotations/.
  explicit DataFolder(const std::string& path);

  // These are relative to the root, like `files`.
  std::vector<Path> Images() const;
  std::vector<Path> FilesEndingIn(const char* extension) const;

  Path root;   // Absolute.
  Path given;  // The file that `path` named, if it did.
  // At any depth, sorted. Without hidden files, and the folders of earlier runs.
  std::vector<Path> files;
};

}  // namespace caffe::detection
