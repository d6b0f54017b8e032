// Listing a data set's folders, and comparing its paths.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace caffe {

using Path = std::filesystem::path;

// Each is sorted, and its paths start with the folder's.
struct FolderListing {
  std::vector<Path> folders;
  std::vector<Path> files;
};

// Skips hidden entries. Empty if `folder` is not a folder. Throws if it cannot be read.
FolderListing ListFolder(const Path& folder);

// At any depth, sorted, and relative to `root`. Without the folders of earlier runs.
std::vector<Path> FilesBelow(const Path& root);

// An absolute path that is the same however the folder is written. A link keeps its own name.
Path AbsolutePathOf(const Path& file);

// Whether the file's name ends in `extension`, such as ".xml", in any case.
bool HasExtension(const Path& file, const char* extension);

// Whether the name of any folder in `path` matches `titles`: see IsTitled.
bool HasFolderTitled(const Path& path, std::initializer_list<std::string_view> titles);

// The number of components in a path, or that two paths share at their start or end.
int DepthOf(const Path& path);
int CommonStart(const Path& first, const Path& second);
int CommonEnd(const Path& first, const Path& second);

}  // namespace caffe
