#include "finetune/segmentation/classes.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "data/segmentation/mask_coding.hpp"
#include "io/text/lines.hpp"

namespace caffe::segmentation {
namespace {

// Beside class numbers, the highest value of 8 or 16 bits marks what to ignore.
bool IsWhite(uint32_t value) { return value == UINT8_MAX || value == UINT16_MAX; }

std::vector<uint32_t> ValuesBesideWhite(const ValueUses& uses) {
  std::vector<uint32_t> values;
  for (const auto& [value, use] : uses) {
    if (!IsWhite(value)) {
      values.push_back(value);
    }
  }
  return values;
}

// Rather than gray levels that were spread out to be seen, or colours.
bool AreClassNumbers(const ValueUses& uses, bool has_palettes) {
  const std::vector<uint32_t> values = ValuesBesideWhite(uses);
  const auto are_next = [](uint32_t a, uint32_t b) { return a + 1 == b; };
  return !values.empty() && values.back() > 0 && values.back() < kIgnoredLabel &&
         (has_palettes || values.back() < kMaskNoise ||
          std::adjacent_find(values.begin(), values.end(), are_next) != values.end());
}

// Beside black and white, values that fill no areas, or are nearly white, are traces of editing or
// compression. As class numbers, they would have all the white objects ignored.
void DropTracesBesideWhite(ValueUses* uses) {
  const std::vector<uint32_t> values = ValuesBesideWhite(*uses);
  const auto is_a_class = [&](uint32_t value) {
    return value > 0 && value + kMaskNoise <= UINT8_MAX && FillsAreas(uses->at(value));
  };
  if (values.size() < uses->size() && values[0] == 0 &&
      std::none_of(values.begin(), values.end(), is_a_class)) {
    std::for_each(values.begin() + 1, values.end(), [&](uint32_t value) { uses->erase(value); });
  }
}

// Drops a value that only one mask has, if all the others are common, and are whole without it:
// they are black and white, or numbers with no gap.
void DropStrayValue(ValueUses* uses) {
  constexpr size_t kCommon = 3;
  const std::vector<uint32_t> values = ValuesBesideWhite(*uses);
  if (values.size() < 2 || uses->size() < 3 || uses->at(values.back()).masks.size() > 1) {
    return;
  }
  const uint32_t before = values[values.size() - 2];
  const bool has_no_gap = values[0] <= 1 && before - values[0] == values.size() - 2;
  const bool are_common = std::all_of(values.begin(), values.end() - 1, [&](uint32_t value) {
    return uses->at(value).masks.size() >= kCommon;
  });
  if (has_no_gap && are_common && values.back() > before + 1) {
    uses->erase(values.back());
  }
}

// Some masks of 0 and 1 among others of 0 and 255 would lose all the objects of the latter.
void RequireOneForeground(const ValueUses& uses, const std::vector<std::string>& masks) {
  if (uses.size() != 3 || uses.count(0) + uses.count(1) + uses.count(UINT8_MAX) != 3) {
    return;
  }
  const std::set<size_t>& ones = uses.at(1).masks;
  // So few pixels are strays, not objects.
  if (uses.at(1).pixels < 5 * static_cast<int64_t>(ones.size())) {
    return;
  }
  const std::set<size_t>& whites = uses.at(UINT8_MAX).masks;
  DOPPIO_REQUIRE(
      std::any_of(whites.begin(), whites.end(), [&](size_t mask) { return ones.count(mask) > 0; }),
      "{} marks its object with 255, and {} with 1. Save all the masks in one way.",
      masks[*whites.begin()], masks[*ones.begin()]);
}

bool StartsWithBackground(const std::vector<ListedClass>& classes) {
  return IsTitled(classes[0].name, {"background", "bg", "none", "void", "unlabeled", "unlabelled"});
}

// `highest` is the highest number in the masks.
std::vector<std::string> NamesByNumber(std::vector<ListedClass> listed, uint32_t highest,
                                       const ValueUse& use) {
  // Many a list has only the objects. A single mask with one more class is rather a mistake.
  if (!listed[0].number && listed.size() == highest && use.masks.size() > 1 &&
      !StartsWithBackground(listed)) {
    listed.insert(listed.begin(), {"background"});
  }
  std::vector<std::string> names = {"background"};
  for (size_t i = 0; i < listed.size(); ++i) {
    const size_t number = listed[i].number.value_or(i);
    const bool names_ignored =
        IsWhite(number) || (number > highest && IsTitled(listed[i].name, {"void", "ignore"}));
    if (!names_ignored) {
      names.resize(std::max(names.size(), number + 1));
      names[number] = listed[i].name;
    }
  }
  return names;
}

Classes NumberedClasses(const ValueUses& uses, const ClassList& list) {
  const uint32_t highest = ValuesBesideWhite(uses).back();
  Classes classes;
  classes.names = list.classes.empty() ? std::vector<std::string>(highest + 1)
                                       : NamesByNumber(list.classes, highest, uses.at(highest));
  for (const auto& [value, use] : uses) {
    if (IsWhite(value)) {
      classes.coding.add_ignore_value(value);
    }
  }
  return classes;
}

constexpr uint32_t kBlack = MaskColour(0, 0, 0);
constexpr uint32_t kVocOutline = MaskColour(224, 224, 192);

// Rather than colours that the list has only for showing the classes in.
bool ShowsListedColours(const ValueUses& uses, const ClassList& list) {
  return std::any_of(list.classes.begin(), list.classes.end(), [&](const ListedClass& listed) {
    return listed.colour && std::any_of(uses.begin(), uses.end(), [&](const auto& each) {
             const auto& [value, use] = each;
             const bool may_be_ignored = IsWhite(value) && uses.size() > 2;
             return IsColour(value) || (!may_be_ignored && listed.colour != kBlack &&
                                        use.colours.count(*listed.colour) > 0);
           });
  });
}

// Rather than numbers that only count the classes, from 0 or from 1.
bool ListsGrayLevels(const ClassList& list) {
  return !list.classes.empty() && list.classes.back().number > list.classes.size();
}

// Each class has the `value` of its line. Black is the background, unless a line has it. VOC's
// outline, and the colour of the index 255, are ignored unless a line has them.
Classes ListedClasses(const ValueUses& uses, const ClassList& list,
                      std::optional<uint32_t> ListedClass::*value) {
  const bool by_colour = value == &ListedClass::colour;
  std::set<uint32_t> unlisted;
  for (const auto& [level, use] : uses) {
    unlisted.merge(by_colour ? std::set(use.colours) : std::set{level});
  }
  for (const ListedClass& listed : list.classes) {
    unlisted.erase((listed.*value).value_or(0));
  }
  Classes classes;
  if (const uint32_t black = by_colour ? kBlack : 0;
      unlisted.count(black) > 0 && !StartsWithBackground(list.classes)) {
    classes.names.emplace_back("background");
    classes.coding.add_mask_value(black);
  }
  std::set<uint32_t> outlines = {kVocOutline};
  if (by_colour && uses.count(UINT8_MAX) > 0) {
    outlines.merge(std::set(uses.at(UINT8_MAX).colours));
  }
  for (const uint32_t colour : outlines) {
    if (colour != kBlack && unlisted.count(colour) > 0) {
      classes.coding.add_ignore_value(colour);
    }
  }
  for (const ListedClass& listed : list.classes) {
    if (IsWhite(listed.number.value_or(0)) && IsTitled(listed.name, {"void", "ignore"})) {
      classes.coding.add_ignore_value((listed.*value).value_or(0));
    } else {
      classes.names.push_back(listed.name);
      classes.coding.add_mask_value((listed.*value).value_or(0));
    }
  }
  return classes;
}

// Makes `uses` as many as the names, which it returns in the order of the values.
std::vector<std::string> NamesInOrder(const ClassList& list, ValueUses* uses) {
  std::vector<ListedClass> listed = list.classes;
  if (!listed[0].number) {
    std::stable_sort(listed.begin(), listed.end(), [](const ListedClass& a, const ListedClass& b) {
      return a.colour < b.colour;
    });
  }
  if (listed.size() + 1 == uses->size() && !StartsWithBackground(listed)) {
    listed.insert(listed.begin(), {"background"});
  }
  DOPPIO_REQUIRE(listed.size() <= uses->size(),
                 "{}: it names {} classes, but the masks have only {} values, so a class is empty. "
                 "Remove its name, or add masks that have it.",
                 list.path, listed.size(), uses->size());
  while (uses->size() > listed.size()) {
    uses->erase(std::min_element(uses->begin(), uses->end(), [](const auto& a, const auto& b) {
      return a.second.masks.size() < b.second.masks.size();
    }));
  }
  std::vector<std::string> names;
  std::transform(listed.begin(), listed.end(), std::back_inserter(names),
                 [](const ListedClass& each) { return each.name; });
  return names;
}

Classes OrderedClasses(ValueUses uses, const ClassList& list) {
  Classes classes;
  if (uses.size() > 2 && uses.erase(kVocOutline) > 0) {
    classes.coding.add_ignore_value(kVocOutline);
  }
  const bool has_order = uses.size() <= 2 || !IsColour(uses.begin()->first);
  LOG_IF(WARNING, !has_order && !list.classes.empty())
      << ForTerminal(list.path)
      << ": leaving out its names, as nothing says which color each has. Write lines such as "
         "\"road 128 64 128\", with red, green and blue.";
  if (has_order && !list.classes.empty()) {
    classes.names = NamesInOrder(list, &uses);
  }
  for (const auto& [value, use] : uses) {
    classes.coding.add_mask_value(value);
    if (classes.names.size() < uses.size()) {
      classes.names.push_back(IsColour(value) ? NameOfMaskValue(value)
                                              : "gray " + NameOfMaskValue(value));
    }
  }
  return classes;
}

Classes ClassesOfValues(const ValueUses& uses, const ClassList& list, bool has_palettes) {
  if (ShowsListedColours(uses, list)) {
    return ListedClasses(uses, list, &ListedClass::colour);
  }
  if (AreClassNumbers(uses, has_palettes)) {
    return NumberedClasses(uses, list);
  }
  return ListsGrayLevels(list) && !IsColour(uses.begin()->first)
             ? ListedClasses(uses, list, &ListedClass::number)
             : OrderedClasses(uses, list);
}

void LogCoding(const Classes& classes) {
  std::vector<std::string> meanings;
  for (int label = 0; label < static_cast<int>(classes.names.size()); ++label) {
    const uint32_t value =
        classes.coding.mask_value().empty() ? label : classes.coding.mask_value(label);
    meanings.push_back(fmt::format("{} is \"{}\"", NameOfMaskValue(value), classes.names[label]));
  }
  for (const uint32_t value : classes.coding.ignore_value()) {
    meanings.push_back(NameOfMaskValue(value) + " is ignored");
  }
  LOG(INFO) << ForTerminal(fmt::format("In the masks, {}.", fmt::join(meanings, ", ")));
}

}  // namespace

Classes ChooseClasses(const MaskSurvey& survey, const ClassList& list,
                      const std::vector<std::string>& masks) {
  ValueUses uses = survey.ClassValues();
  DOPPIO_REQUIRE(
      uses.size() >= 2, "{}: this mask and all the others have only one class. {}", masks[0],
      survey.has_lossy_files() ? "A JPEG does not keep class numbers, so save them as PNG."
                               : "There must be two or more to learn.");
  RequireOneForeground(uses, masks);
  // A list of more classes says that they are meant, however thin.
  if (list.classes.size() <= 2 && AreClassNumbers(uses, survey.has_palettes())) {
    DropTracesBesideWhite(&uses);
  }
  if (list.classes.size() < uses.size()) {
    DropStrayValue(&uses);
  }
  Classes classes = ClassesOfValues(uses, list, survey.has_palettes());
  DOPPIO_REQUIRE(classes.names.size() <= kIgnoredLabel,
                 "{}: the masks have {} classes, but there may be {} at most. A mask has one "
                 "value for each class, not for each object.",
                 list.path.empty() ? masks[*uses.rbegin()->second.masks.begin()] : list.path,
                 classes.names.size(), kIgnoredLabel);
  if (classes.names.size() == 2 && list.classes.empty()) {
    classes.names = {"background", "foreground"};
  }
  for (size_t label = 0; label < classes.names.size(); ++label) {
    if (classes.names[label].empty()) {
      classes.names[label] = fmt::format("class {}", label);
    }
  }
  LogCoding(classes);
  return classes;
}

}  // namespace caffe::segmentation
