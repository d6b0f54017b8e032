// What the names of a data set's folders and files say of them.
#pragma once

#include <optional>
#include <string>

#include "finetune/layouts/parts.hpp"

namespace caffe::segmentation {

enum class Content { kImages, kMasks };

struct FolderMeaning {
  std::optional<Content> content;
  Part part = Part::kUnsaid;
  // Of several folders with one content, such as masks/ and annotations/, the lowest is read.
  int rank = 0;
};

// For a name such as "masks", "val" or "train_images". Nothing if it has any other word.
std::optional<FolderMeaning> MeaningOfFolder(const std::string& name);

// What an image and its mask have in common, from their paths below their folders: "a/img_01" and
// "a/01_mask" give the same.
std::string SharedNameOf(const std::string& stem);

}  // namespace caffe::segmentation
