#include "data/validation_split.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "base/check.hpp"
#include "base/random.hpp"

namespace caffe {
namespace {

// The same whether a list has slashes or backslashes.
uint64_t RankOf(const std::string& path, uint64_t seed) {
  uint64_t rank = Random(seed).Next();
  for (const unsigned char letter : path) {
    rank = Random(rank ^ (letter == '\\' ? '/' : letter)).Next();
  }
  return rank;
}

// Several labels, or fractions, are no classes: such images form one group.
bool HasClasses(const std::vector<ListedImage>& images) {
  return std::all_of(images.begin(), images.end(), [](const ListedImage& image) {
    return image.labels.size() == 1 && image.labels[0] == std::floor(image.labels[0]);
  });
}

}  // namespace

std::vector<bool> HeldOut(const std::vector<ListedImage>& images, double share, uint64_t seed) {
  const bool has_classes = HasClasses(images);
  std::map<double, std::vector<std::pair<uint64_t, size_t>>> classes;
  for (size_t i = 0; i < images.size(); ++i) {
    classes[has_classes ? images[i].labels[0] : 0].emplace_back(RankOf(images[i].path, seed), i);
  }
  std::vector<bool> held_out(images.size());
  for (auto& [label, ranked] : classes) {
    std::sort(ranked.begin(), ranked.end());
    const size_t rounded = std::llround(share * ranked.size());
    const size_t count = std::min(std::max<size_t>(rounded, 1), ranked.size() - 1);
    for (size_t i = 0; i < count; ++i) {
      held_out[ranked[i].second] = true;
    }
  }
  return held_out;
}

std::vector<ListedImage> ImagesOfPhase(std::vector<ListedImage> images,
                                       const ImageDataParameter& param, Phase phase) {
  const float share = param.validation_share();
  DOPPIO_REQUIRE(share >= 0 && share < 1,
                 "validation_share is {}, but must be at least 0 and less than 1.", share);
  if (share == 0) {
    return images;
  }
  const std::vector<bool> held_out = HeldOut(images, share, param.split_seed());
  std::vector<ListedImage> chosen;
  for (size_t i = 0; i < images.size(); ++i) {
    if (held_out[i] == (phase == TEST)) {
      chosen.push_back(std::move(images[i]));
    }
  }
  DOPPIO_REQUIRE(!chosen.empty(),
                 "no class of {} has more than one image, so validation_share holds none out. Add "
                 "images.",
                 param.source());
  return chosen;
}

}  // namespace caffe
