#include "finetune/segmentation/pairing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/images.hpp"
#include "io/text/lines.hpp"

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

// Most of VOC's images have no mask. Returns whether there are such lists.
bool FollowVocLists(Layout* layout) {
  std::multimap<std::string, FoundFile> by_stem;
  for (const FoundFile& image : layout->images) {
    by_stem.emplace(image.stem, image);
  }
  std::vector<FoundFile> listed;
  for (const auto& [name, part] :
       {std::pair("train.txt", Part::kTraining), {"val.txt", Part::kValidation}}) {
    const std::string list = layout->root / "ImageSets" / "Segmentation" / name;
    if (std::error_code ignored; !std::filesystem::exists(list, ignored)) {
      break;
    }
    for (const TextLine& line : ReadLines(list)) {
      const auto found = by_stem.find(std::string(Trim(line.text)));
      DOPPIO_REQUIRE(found != by_stem.end(), "{}:{}: there is no image \"{}\" in {}.", list,
                     line.number, Trim(line.text), layout->images[0].folder.string());
      listed.emplace_back(found->second).part = part;
    }
  }
  if (listed.empty()) {
    return false;
  }
  layout->images = std::move(listed);
  return true;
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
    for (const Part part : {image.part, Part::kAll}) {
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

void WarnOfUnusedMasks(std::vector<FoundFile> masks, const std::vector<Pair>& pairs) {
  std::set<std::string> used;
  for (const Pair& pair : pairs) {
    used.insert(pair.mask);
  }
  masks.erase(std::remove_if(masks.begin(), masks.end(),
                             [&](const FoundFile& mask) { return used.count(mask.path) > 0; }),
              masks.end());
  LOG_IF(WARNING, !masks.empty()) << "Leaving out " << Counted(masks.size(), "mask")
                                  << " with no image, such as " << ForTerminal(masks[0].path)
                                  << ".";
}

}  // namespace

std::vector<Pair> PairUp(Layout layout) {
  const bool is_listed = FollowVocLists(&layout);
  const MaskIndex index(layout.masks);
  const bool validates_on_test =
      !HasPart(layout.images, Part::kValidation) &&
      std::any_of(layout.images.begin(), layout.images.end(), [&](const FoundFile& image) {
        return image.part == Part::kTest && !index.CandidatesFor(image).empty();
      });
  std::vector<FoundFile> masks = layout.masks;
  if (!validates_on_test) {
    DropPart(Part::kTest, &layout.images);
    DropPart(Part::kTest, &masks);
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
  if (!is_listed) {
    WarnOfUnusedMasks(std::move(masks), pairs);
  }
  return pairs;
}

}  // namespace caffe::segmentation
