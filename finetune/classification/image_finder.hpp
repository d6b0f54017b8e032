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
  explicit ImageFinder(const Path& list) : list_(AbsolutePathOf(list)) {}

  // For a list named train.csv, searches the list's folder, then train/, train_images/ and images/,
  // and then every folder below, where `name` may lack its extension. `part` is the split that the
  // list gives the image. Throws unless exactly one image matches. Thread-safe.
  Path Find(std::string name, Part part);

 private:
  std::vector<Path> ImagesEndingIn(const Path& name);

  Path list_;
  std::mutex mutex_;
  // The images below the list's folder, relative to it. They are listed when first needed.
  std::optional<std::multimap<Path, Path>> by_stem_;
};

}  // namespace caffe
