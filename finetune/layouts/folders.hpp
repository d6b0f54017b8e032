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

// Without what is hidden. Anything but a folder is empty. Throws if the folder cannot be read.
FolderListing ListFolder(const Path& folder);

// At any depth, sorted, and relative to `root`. Without the folders of earlier runs.
std::vector<Path> FilesBelow(const Path& root);

// The same however the file's folder is spelled. A file that is a link keeps its own name.
Path WholePath(const Path& file);

// Whether the file's name ends in `extension`, such as ".xml", in any case.
bool HasExtension(const Path& file, const char* extension);

// Whether any folder's name in `path` IsTitled so.
bool HasFolderTitled(const Path& path, std::initializer_list<std::string_view> titles);

// These count the names in a path, or those that two paths have in common.
int DepthOf(const Path& path);
int CommonStart(const Path& first, const Path& second);
int CommonEnd(const Path& first, const Path& second);

}  // namespace caffe
