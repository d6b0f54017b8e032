#include "finetune/layouts/folders.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>

#include <strings.h>

#include "base/check.hpp"
#include "io/text/lines.hpp"

namespace caffe {
namespace {

// `above` has the folders on the way here, as links may form a circle.
void AddFilesBelow(const Path& root, const Path& folder, std::set<Path> above,
                   std::vector<Path>* files) {
  std::error_code ignored;
  const bool is_a_run = !folder.empty() && exists(root / folder / "solver.prototxt", ignored);
  if (is_a_run || !above.insert(std::filesystem::canonical(root / folder, ignored)).second) {
    return;
  }
  const FolderListing listing = ListFolder(root / folder);
  for (const Path& file : listing.files) {
    files->push_back(folder / file.filename());
  }
  for (const Path& inner : listing.folders) {
    AddFilesBelow(root, folder / inner.filename(), above, files);
  }
}

}  // namespace

FolderListing ListFolder(const Path& folder) {
  FolderListing listing;
  std::error_code error;
  std::error_code ignored;
  if (!is_directory(folder, ignored)) {
    return listing;
  }
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name[0] != '.' && name != "__MACOSX" && name != "lost+found") {
      (entry->is_directory(ignored) ? listing.folders : listing.files).push_back(entry->path());
    }
  }
  DOPPIO_REQUIRE(!error, "{}: cannot list the folder: {}.", folder.string(), error.message());
  std::sort(listing.folders.begin(), listing.folders.end());
  std::sort(listing.files.begin(), listing.files.end());
  return listing;
}

std::vector<Path> FilesBelow(const Path& root) {
  std::vector<Path> files;
  AddFilesBelow(root, "", {}, &files);
  std::sort(files.begin(), files.end());
  return files;
}

Path AbsolutePathOf(const Path& file) {
  const Path whole = std::filesystem::absolute(file);
  std::error_code error;
  const Path folder = std::filesystem::canonical(whole.parent_path(), error);
  return error ? whole : folder / whole.filename();
}

bool HasExtension(const Path& file, const char* extension) {
  return strcasecmp(file.extension().c_str(), extension) == 0;
}

bool HasFolderTitled(const Path& path, std::initializer_list<std::string_view> titles) {
  return std::any_of(path.begin(), path.end(),
                     [&](const Path& name) { return IsTitled(name.native(), titles); });
}

int DepthOf(const Path& path) { return static_cast<int>(std::distance(path.begin(), path.end())); }

int CommonStart(const Path& first, const Path& second) {
  const auto fork = std::mismatch(first.begin(), first.end(), second.begin(), second.end()).first;
  return static_cast<int>(std::distance(first.begin(), fork));
}

int CommonEnd(const Path& first, const Path& second) {
  int count = 0;
  auto a = first.end();
  auto b = second.end();
  while (a != first.begin() && b != second.begin() && *--a == *--b) {
    ++count;
  }
  return count;
}

}  // namespace caffe
