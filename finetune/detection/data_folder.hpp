// The files of a data set.
#pragma once

#include <string>
#include <vector>

#include "finetune/layouts/folders.hpp"

namespace caffe::detection {

// The file's text, or "" if it cannot be read or is not text.
std::string AnyTextIn(const Path& file);

struct DataFolder {
  // `path` is the folder, or a file in it or in its annotations/.
  explicit DataFolder(const std::string& path);

  // These are relative to the root, like `files`.
  std::vector<Path> Images() const;
  std::vector<Path> FilesEndingIn(const char* extension) const;

  // Makes each path absolute by prepending the root.
  std::vector<Path> Whole(std::vector<Path> paths) const;

  Path root;   // Absolute.
  Path given;  // The file that `path` named, if it did.
  // At any depth, sorted. Without hidden files, and the folders of earlier runs.
  std::vector<Path> files;
};

}  // namespace caffe::detection
