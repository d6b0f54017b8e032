#include "finetune/segmentation/pairing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/images.hpp"
#include "finetune/layouts/image_lists.hpp"
#include "finetune/layouts/repeats.hpp"
#include "io/images/mask.hpp"

namespace caffe::segmentation {
namespace {

bool HasPart(const std::vector<FoundFile>& files, Part part) {
  return std::any_of(files.begin(), files.end(),
                     [&](const FoundFile& file) { return file.part == part; });
}

void DropPart(Part part, std::vector<FoundFile>* files) {
  files->erase(std::remove_if(files->begin(), files->end(),
                              [&](const FoundFile& file) { return file.part == part; }),
               files->end());
}

// Gives the images whose folders do not say what they are for the part of their list.
void FollowLists(Layout* layout) {
  std::vector<PartList> lists =
      PartListsAmong(ListFolder(layout->root / "ImageSets" / "Segmentation").files);
  if (lists.empty()) {
    lists = PartListsAmong(ListFolder(layout->root).files);
  }
  if (!HasPart(layout->images, Part::kUnspecified)) {
    return;
  }
  std::vector<Path> images;
  for (const FoundFile& image : layout->images) {
    images.push_back(image.path);
  }
  const std::map<Path, Part> parts = ReadPartLists(lists, images);
  const Part unlisted = PartOfUnlisted(parts);
  for (FoundFile& image : layout->images) {
    if (image.part == Part::kUnspecified) {
      const auto listed = parts.find(image.path);
      image.part = listed != parts.end() ? listed->second : unlisted;
    }
  }
}

class MaskIndex {
 public:
  explicit MaskIndex(const std::vector<FoundFile>& masks) : masks_(masks) {
    for (const FoundFile& mask : masks) {
      by_stem_[{mask.part, mask.stem}].push_back(&mask);
      by_shared_name_[{mask.part, SharedNameOf(mask.stem)}].push_back(&mask);
    }
  }

  // Those of the image's very name, or else of a like one; in its own part, or else in none.
  std::vector<const FoundFile*> CandidatesFor(const FoundFile& image) const {
    for (const Part part : {image.part, Part::kUnspecified}) {
      if (const auto found = by_stem_.find({part, image.stem}); found != by_stem_.end()) {
        return found->second;
      }
      if (const auto found = by_shared_name_.find({part, SharedNameOf(image.stem)});
          found != by_shared_name_.end()) {
        return found->second;
      }
    }
    return {};
  }

  std::string UsualPlaceFor(const FoundFile& image) const {
    const auto like = std::find_if(masks_.begin(), masks_.end(),
                                   [&](const FoundFile& mask) { return mask.part == image.part; });
    return (like != masks_.end() ? *like : masks_[0]).folder / (image.stem + ".png");
  }

 private:
  using ByName = std::map<std::pair<Part, std::string>, std::vector<const FoundFile*>>;

  const std::vector<FoundFile>& masks_;
  ByName by_stem_;
  ByName by_shared_name_;
};

void RequireOwnMasks(const std::vector<Pair>& pairs) {
  std::map<std::string, std::string> owners;
  for (const Pair& pair : pairs) {
    owners.emplace(pair.mask, pair.image);
  }
  CheckEach(pairs.size(), [&](size_t i) {
    const std::string& owner = owners.at(pairs[i].mask);
    DOPPIO_REQUIRE(owner == pairs[i].image,
                   "{}: the mask fits the names of both {} and {}. Give each image a mask of its "
                   "own, or remove one of them.",
                   pairs[i].mask, owner, pairs[i].image);
  });
}

// `images` has those that are not used too. Most of VOC's are in no list, and have no mask.
void WarnOfUnused(const std::vector<FoundFile>& images, const std::vector<FoundFile>& masks,
                  const MaskIndex& index) {
  std::set<const FoundFile*> claimed;
  std::vector<Path> unlisted;
  for (const FoundFile& image : images) {
    const std::vector<const FoundFile*> found = index.CandidatesFor(image);
    claimed.insert(found.begin(), found.end());
    if (image.part == Part::kLeftOut && !found.empty()) {
      unlisted.push_back(image.path);
    }
  }
  std::vector<Path> lone;
  for (const FoundFile& mask : masks) {
    if (claimed.count(&mask) == 0) {
      lone.push_back(mask.path);
    }
  }
  LOG_IF(WARNING, !unlisted.empty())
      << "Leaving out " << Counted(unlisted.size(), "image") << " that no list has, such as "
      << ForTerminal(unlisted[0]) << ".";
  LOG_IF(WARNING, !lone.empty()) << "Leaving out " << Counted(lone.size(), "mask")
                                 << " with no image, such as " << ForTerminal(lone[0]) << ".";
}

}  // namespace

std::vector<Pair> PairUp(Layout layout) {
  FollowLists(&layout);
  const MaskIndex index(layout.masks);
  WarnOfUnused(layout.images, layout.masks, index);
  const bool validates_on_test =
      !HasPart(layout.images, Part::kValidation) &&
      std::any_of(layout.images.begin(), layout.images.end(), [&](const FoundFile& image) {
        return image.part == Part::kTest && !index.CandidatesFor(image).empty();
      });
  DropPart(Part::kLeftOut, &layout.images);
  if (!validates_on_test) {
    DropPart(Part::kTest, &layout.images);
  }
  std::vector<Pair> pairs(layout.images.size());
  CheckEach(pairs.size(), [&](size_t i) {
    const FoundFile& image = layout.images[i];
    const std::vector<const FoundFile*> found = index.CandidatesFor(image);
    DOPPIO_REQUIRE(!found.empty(), "{}: the image has no mask. Add {}, or remove the image.",
                   image.path.string(), index.UsualPlaceFor(image));
    DOPPIO_REQUIRE(found.size() == 1, "{}: its mask may be {} or {}. Keep one.",
                   image.path.string(), found[0]->path.string(), found[1]->path.string());
    pairs[i] = {image.path, found[0]->path,
                image.part == Part::kValidation || image.part == Part::kTest};
  });
  DropRepeats(
      &pairs,
      [](const Pair& pair) {
        return ImageUse{pair.image, pair.is_held_out, pair.mask};
      },
      [](const Pair& a, const Pair& b) {
        return ReadMask(a.mask).values == ReadMask(b.mask).values;
      });
  RequireOwnMasks(pairs);
  return pairs;
}

}  // namespace caffe::segmentation
