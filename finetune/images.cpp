#include "finetune/images.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <filesystem>
#include <map>
#include <mutex>
#include <sstream>

#include "base/check.hpp"
#include "base/threads.hpp"
#include "data/validation_split.hpp"
#include "data/workers.hpp"
#include "io/image.hpp"

namespace caffe {

void CheckEach(size_t count, FunctionRef<void(size_t)> check) {
  constexpr size_t kShownProblems = 10;
  std::map<size_t, std::string> problems;
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  Workers().Run(ThreadCount(), [&] {
    for (size_t i = next++; i < count; i = next++) {
      try {
        check(i);
      } catch (const std::exception& error) {
        const std::lock_guard lock(mutex);
        problems[i] = error.what();
      }
    }
  });
  DOPPIO_REQUIRE(problems.size() != 1, "{}", problems.begin()->second);
  std::string lines;
  size_t shown = 0;
  for (auto each = problems.begin(); each != problems.end() && shown < kShownProblems; ++each) {
    lines += "\n  " + each->second;
    ++shown;
  }
  DOPPIO_REQUIRE(
      problems.empty(), "the data has {} problems:{}{}", problems.size(), lines,
      shown < problems.size() ? fmt::format("\n  And {} more.", problems.size() - shown) : "");
}

std::vector<ImageSize> CheckedSizes(const std::vector<std::string>& paths) {
  std::vector<ImageSize> sizes(paths.size());
  CheckEach(paths.size(), [&](size_t i) {
    const Image image = ReadImage(paths[i]);
    sizes[i] = {image.height, image.width};
  });
  return sizes;
}

int TypicalSide(std::vector<ImageSize> sizes) {
  const auto area = [](ImageSize size) { return 1.0 * size.height * size.width; };
  const auto middle = sizes.begin() + static_cast<ptrdiff_t>(sizes.size() / 2);
  std::nth_element(sizes.begin(), middle, sizes.end(),
                   [&](ImageSize a, ImageSize b) { return area(a) < area(b); });
  return sizes.empty() ? 0 : static_cast<int>(std::lround(std::sqrt(area(*middle))));
}

std::vector<bool> HoldOut(const std::vector<std::string>& names, const std::vector<int>& groups) {
  constexpr double kShare = 0.2;
  constexpr double kMostImages = 5000;
  std::vector<ListedImage> images;
  images.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    images.push_back({names[i], {static_cast<double>(groups[i])}, 0});
  }
  const double share = std::min(kShare, kMostImages / static_cast<double>(names.size() + 1));
  std::vector<bool> held_out = HeldOut(images, share, /*seed=*/0);
  DOPPIO_REQUIRE(std::count(held_out.begin(), held_out.end(), true) > 0,
                 "there are too few images to hold any out for validation. Add more.");
  return held_out;
}

std::vector<bool> HoldOutByRarestClass(const std::vector<std::string>& names,
                                       const std::vector<std::set<int>>& classes) {
  std::map<int, int> images_of;
  for (const std::set<int>& labels : classes) {
    for (const int label : labels) {
      ++images_of[label];
    }
  }
  std::vector<int> groups;
  for (const std::set<int>& labels : classes) {
    const auto rarest = std::min_element(labels.begin(), labels.end(),
                                         [&](int a, int b) { return images_of[a] < images_of[b]; });
    groups.push_back(rarest != labels.end() ? *rarest : -1);
  }
  return HoldOut(names, groups);
}

int SizeForImages(int typical_side, int usual_size) {
  constexpr int kStep = 32;  // Most nets halve the size five times.
  const int doubled = (2 * typical_side + kStep - 1) / kStep * kStep;
  return std::min(std::max(doubled, 2 * kStep), usual_size);
}

double EpochsToSee(double images, double training_images, double fewest, double most) {
  return std::clamp(std::ceil(images / training_images), fewest, most);
}

std::string AsListed(const std::string& path) {
  DOPPIO_REQUIRE(path.find_first_of("\"\r\n") == std::string::npos,
                 "{:?}: a file's name may have no double quote or line break. Rename it.", path);
  return '"' + path + '"';
}

std::vector<std::string> ListedPaths(const std::string& text) {
  std::vector<std::string> paths;
  std::istringstream pieces(text);
  for (std::string piece; std::getline(pieces, piece, '"');) {
    if (std::error_code ignored;
        piece[0] == '/' && std::filesystem::is_regular_file(piece, ignored)) {
      paths.push_back(piece);
    }
  }
  return paths;
}

}  // namespace caffe
