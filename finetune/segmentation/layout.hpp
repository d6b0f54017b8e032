// Finding a data set's images and masks.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "finetune/segmentation/folder_names.hpp"

namespace caffe::segmentation {

struct FoundFile {
  std::filesystem::path path;
  std::filesystem::path folder;  // That of the images, or of the masks, which it is in or below.
  std::string stem;              // Its path from there, without any part's folder or extension.
  Part part;
};

struct Layout {
  std::filesystem::path root;
  // Each by path.
  std::vector<FoundFile> images;
  std::vector<FoundFile> masks;
};

// From the names of folders. Nothing unless there are both images and masks. If `folder` has only
// one folder in it, as when an archive is unpacked, that may be the root.
std::optional<Layout> FindLayout(const std::string& folder);

}  // namespace caffe::segmentation
