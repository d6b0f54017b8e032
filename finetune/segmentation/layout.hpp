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
  std::filesystem::path folder;  // The images or masks folder that contains it.
  // Its path from `folder`, without a split's folder or the extension.
  std::string stem;
  Part part;
};

struct Layout {
  std::filesystem::path root;
  // Both are sorted by path.
  std::vector<FoundFile> images;
  std::vector<FoundFile> masks;
};

// Infers the layout from folder names. Returns nullopt unless there are both images and masks. If
// `folder` has only one folder in it, as when an archive is unpacked, that may be the root.
std::optional<Layout> FindLayout(const std::string& folder);

}  // namespace caffe::segmentation
