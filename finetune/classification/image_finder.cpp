#include "finetune/classification/image_finder.hpp"

#include <algorithm>
#include <tuple>

#include "base/check.hpp"
#include "finetune/layouts/best_path.hpp"
#include "io/text/image_folder.hpp"

namespace caffe {

Path ImageFinder::Find(std::string name, Part part) {
  std::replace(name.begin(), name.end(), '\\', '/');
  const Path beside = list_.parent_path();
  const std::string stem = list_.stem();
  for (const Path& folder : {beside, beside / stem, beside / (stem + "_images"), beside / "images",
                             std::filesystem::current_path()}) {
    if (std::error_code ignored; is_regular_file(folder / name, ignored)) {
      return AbsolutePathOf(folder / name);
    }
  }
  part = part != Part::kUnspecified ? part : std::max(PartNamedIn(stem), Part::kTraining);
  // A competition's images for testing often have the names of those for training.
  std::vector<Path> images = ImagesEndingIn(Path(name).lexically_normal());
  const auto is_for_a_test = [&](const Path& image) {
    return part == Part::kTraining && PartNamedIn(image.parent_path()) == Part::kTest;
  };
  images.erase(std::remove_if(images.begin(), images.end(), is_for_a_test), images.end());
  DOPPIO_REQUIRE(!images.empty(), "there is no image \"{}\" in {}.", name, beside.string());
  const auto rank = [&](const Path& image) {
    const Path folder = image.parent_path();
    return std::tuple(PartNamedIn(folder) == part, PartNamedIn(folder) != Part::kTest,
                      HasFolderTitled(folder, {"images"}), -DepthOf(folder));
  };
  return AbsolutePathOf(
      beside / BestPath(images, rank, "the image", "List it with its folder and extension."));
}

std::vector<Path> ImageFinder::ImagesEndingIn(const Path& name) {
  const std::lock_guard lock(mutex_);
  if (!by_stem_) {
    const std::vector<Path> files = FilesBelow(list_.parent_path());
    by_stem_.emplace();
    for (const Path& file : files) {
      if (IsNamedLikeAnImage(file)) {
        by_stem_->emplace(file.stem(), file);
      }
    }
  }
  const bool has_extension = IsNamedLikeAnImage(name);
  std::vector<Path> images;
  const auto [first, last] = by_stem_->equal_range(has_extension ? name.stem() : name.filename());
  for (auto each = first; each != last; ++each) {
    const Path& image = each->second;
    if (CommonEnd(has_extension ? image : image.parent_path() / image.stem(), name) ==
        DepthOf(name)) {
      images.push_back(image);
    }
  }
  return images;
}

}  // namespace caffe
