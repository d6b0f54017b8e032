#include "finetune/segmentation/data_set.hpp"

#include <algorithm>
#include <bitset>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "data/segmentation/mask_coding.hpp"
#include "finetune/images.hpp"
#include "finetune/segmentation/classes.hpp"
#include "finetune/segmentation/pairing.hpp"

namespace caffe::segmentation {
namespace {

using ClassSet = std::bitset<kIgnoredLabel>;

// Returns the size of each image.
std::vector<ImageSize> SurveyPairs(const std::vector<Pair>& pairs, MaskSurvey* survey) {
  std::vector<ImageSize> sizes(pairs.size());
  CheckEach(pairs.size(), [&](size_t i) {
    const Image image = ReadImage(pairs[i].image);
    Mask mask = ReadMask(pairs[i].mask);
    RequireSizeOfImage(mask, pairs[i].mask, image);
    sizes[i] = {image.height, image.width};
    survey->Add(i, std::move(mask));
  });
  return sizes;
}

// By reading each mask as the data layer will.
std::vector<ClassSet> ClassesOfEach(const std::vector<std::string>& masks, const Classes& classes,
                                    const std::string& list) {
  // Only a list can give two classes one value.
  const MaskCoding coding = At(list, [&] { return MaskCoding(classes.coding); });
  const auto count = static_cast<uint32_t>(classes.names.size());
  const std::string known =
      list.empty() ? fmt::format(
                         "the other masks have only classes up to {}. Correct the mask, or "
                         "name every class in a classes.txt.",
                         count - 1)
                   : fmt::format("{} names only the classes up to {}. Correct one or the other.",
                                 list, count - 1);
  std::vector<ClassSet> found(masks.size());
  CheckEach(masks.size(), [&](size_t i) {
    const Mask mask = ReadMask(masks[i]);
    At(masks[i], [&] {
      for (int y = 0; y < mask.height; ++y) {
        for (int x = 0; x < mask.width; ++x) {
          if (const uint32_t label = coding.LabelAt(mask, y, x); label != kIgnoredLabel) {
            DOPPIO_REQUIRE(label < count, "the mask has the unknown class {}: {}", label, known);
            found[i].set(label);
          }
        }
      }
    });
  });
  return found;
}

// How many of the masks have each class.
std::vector<int> CountsOf(const std::vector<ClassSet>& found, size_t classes) {
  std::vector<int> counts(classes);
  for (const ClassSet& set : found) {
    for (size_t label = 0; label < classes; ++label) {
      counts[label] += set[label] ? 1 : 0;
    }
  }
  return counts;
}

void WarnOfEmptyClasses(const std::vector<int>& counts, const std::vector<std::string>& names,
                        const std::string& place) {
  constexpr size_t kShown = 10;
  std::vector<std::string> empty;
  for (size_t label = 0; label < counts.size(); ++label) {
    if (counts[label] == 0) {
      empty.push_back(names[label]);
    }
  }
  const std::string more =
      empty.size() > kShown ? fmt::format(" and {} more", empty.size() - kShown) : "";
  empty.resize(std::min(empty.size(), kShown));
  LOG_IF(WARNING, !empty.empty()) << ForTerminal(
      fmt::format("{}: no mask has \"{}\"{}. An empty class keeps its number, and is not learnt.",
                  place, fmt::join(empty, "\", \""), more));
}

void HoldOutPairs(const std::vector<ClassSet>& found, const Path& root, std::vector<Pair>* pairs) {
  std::vector<std::string> names;
  std::vector<std::set<int>> classes(pairs->size());
  for (size_t i = 0; i < pairs->size(); ++i) {
    names.push_back(Path((*pairs)[i].image).lexically_relative(root));
    for (int label = 0; label < kIgnoredLabel; ++label) {
      if (found[i][label]) {
        classes[i].insert(label);
      }
    }
  }
  const std::vector<bool> held_out =
      At(root.string(), [&] { return HoldOutByRarestClass(names, classes); });
  for (size_t i = 0; i < pairs->size(); ++i) {
    (*pairs)[i].is_held_out = held_out[i];
  }
}

void RequireClassesTrainedOn(const std::vector<Pair>& pairs, const std::vector<ClassSet>& found,
                             const std::vector<std::string>& names) {
  ClassSet trained;
  for (size_t i = 0; i < pairs.size(); ++i) {
    trained |= pairs[i].is_held_out ? ClassSet() : found[i];
  }
  CheckEach(pairs.size(), [&](size_t i) {
    for (size_t label = 0; label < names.size(); ++label) {
      DOPPIO_REQUIRE(!found[i][label] || trained[label],
                     "{}: this mask for validation has \"{}\", an unknown class: no mask for "
                     "training has it. Correct the mask, or train on it.",
                     pairs[i].mask, names[label]);
    }
  });
}

TaskData DataOf(const std::vector<Pair>& pairs, std::vector<std::string> names, int typical_side) {
  TaskData data = {std::move(names), 0, 0, typical_side, {}};
  for (const Pair& pair : pairs) {
    ++(pair.is_held_out ? data.validation_images : data.training_images);
    data.lists[pair.is_held_out ? kValidationList : kTrainingList] += fmt::format(
        "{} {}\n", AsListed(AbsolutePathOf(pair.image)), AsListed(AbsolutePathOf(pair.mask)));
  }
  return data;
}

}  // namespace

DataSet ReadDataSet(const std::string& folder) {
  const std::optional<Layout> layout = FindLayout(folder);
  if (!layout) {
    Fail("{}: to segment, it needs images in a folder images/, and their masks in masks/.", folder);
  }
  std::vector<Pair> pairs = PairUp(*layout);
  const auto is_held_out = [](const Pair& pair) { return pair.is_held_out; };
  DOPPIO_REQUIRE(!std::all_of(pairs.begin(), pairs.end(), is_held_out),
                 "{}: it has no images to train on, only some for validation or testing.", folder);
  const ClassList list = ReadClassNames(ListFolder(layout->root).files);
  MaskSurvey survey;
  const int typical_side = TypicalSide(SurveyPairs(pairs, &survey));

  std::vector<std::string> masks(pairs.size());
  std::transform(pairs.begin(), pairs.end(), masks.begin(),
                 [](const Pair& pair) { return pair.mask; });
  const Classes classes = ChooseClasses(survey, list, masks);
  const std::vector<ClassSet> found = ClassesOfEach(masks, classes, list.path);
  const std::vector<int> counts = CountsOf(found, classes.names.size());
  DOPPIO_REQUIRE(
      std::count_if(counts.begin(), counts.end(), [](int count) { return count > 0; }) > 1,
      "{}: apart from what is ignored, this mask and all the others have only one "
      "class. There must be two or more to learn.",
      masks[0]);
  if (std::any_of(pairs.begin(), pairs.end(), is_held_out)) {
    RequireClassesTrainedOn(pairs, found, classes.names);
  } else {
    HoldOutPairs(found, layout->root, &pairs);
  }
  WarnOfEmptyClasses(counts, classes.names,
                     list.path.empty() ? layout->masks[0].folder.string() : list.path);
  return {DataOf(pairs, classes.names, typical_side), classes.coding};
}

}  // namespace caffe::segmentation
