// Inferring content and split from the names of a data set's folders and files.
#pragma once

#include <optional>
#include <string>

#include "finetune/layouts/parts.hpp"

namespace caffe::segmentation {

enum class Content { kImages, kMasks };

struct FolderMeaning {
  std::optional<Content> content;
  Part part = Part::kUnspecified;
  // If several folders have the same content, such as masks/ and annotations/, the one with the
  // lowest rank is read.
  int rank = 0;
};

// For a name such as "masks", "val" or "train_images". Nothing if it has any other word.
std::optional<FolderMeaning> MeaningOfFolder(const std::string& name);

// The key that pairs an image with its mask, from the path below its folder: "a/img_01" and
// "a/01_mask" give the same key.
std::string SharedNameOf(const std::string& stem);

}  // namespace caffe::segmentation
