// Finding the images that a list names.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "finetune/layouts/parts.hpp"

namespace caffe {

class ImageFinder {
 public:
  explicit ImageFinder(const Path& list) : list_(WholePath(list)) {}

  // For train.csv, it looks beside the list, in train/, train_images/ and images/, and then in
  // every folder below, where `name` may lack its extension. `part` is what the list says of the
  // image. Throws if no image fits, or two do. Any thread may call it.
  Path Find(std::string name, Part part);

 private:
  std::vector<Path> ImagesEndingIn(const Path& name);

  Path list_;
  std::mutex mutex_;
  // The images below the list's folder, relative to it. They are listed when first needed.
  std::optional<std::multimap<Path, Path>> by_stem_;
};

}  // namespace caffe
