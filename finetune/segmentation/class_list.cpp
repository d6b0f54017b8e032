#include "finetune/segmentation/class_list.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/check.hpp"
#include "io/images/mask.hpp"
#include "io/text/lines.hpp"

namespace caffe::segmentation {
namespace {

constexpr const char* kClassFiles[] = {"classes.txt",  "labels.txt",       "class_names.txt",
                                       "labelmap.txt", "label_colors.txt", "class_dict.csv",
                                       "classes.csv"};

std::optional<uint32_t> WholeNumber(std::string_view word, uint32_t most) {
  const std::optional<double> number = ParseNumber(word);
  const bool fits = number && *number >= 0 && *number <= most && *number == std::floor(*number);
  return fits ? std::optional(static_cast<uint32_t>(*number)) : std::nullopt;
}

std::optional<uint32_t> ColourIn(const std::string_view* words) {
  const auto red = WholeNumber(words[0], UINT8_MAX);
  const auto green = WholeNumber(words[1], UINT8_MAX);
  const auto blue = WholeNumber(words[2], UINT8_MAX);
  return red && green && blue ? std::optional(MaskColour(*red, *green, *blue)) : std::nullopt;
}

ListedClass ParseClass(std::string_view line) {
  const std::vector<std::string_view> words = SplitWords(line, ",;:\"");
  const size_t count = words.size();
  const auto name = [&](size_t first, size_t end) {
    return std::string(Spanning(words[first], words[end - 1]));
  };
  if (count > 3 && ColourIn(&words[count - 3])) {
    return {name(0, count - 3), ColourIn(&words[count - 3])};
  }
  if (count > 3 && ColourIn(words.data())) {
    return {name(3, count), ColourIn(words.data())};
  }
  if (count > 1 && WholeNumber(words[0], UINT16_MAX)) {
    return {name(1, count), WholeNumber(words[0], UINT16_MAX)};
  }
  return {std::string(Trim(line, kCellMarks)), std::nullopt};
}

std::vector<ListedClass> ClassesIn(const std::string& path) {
  std::vector<TextLine> lines = ReadLines(path);
  // labelme starts its lists with a name for the label -1.
  if (!lines.empty() && Trim(lines[0].text) == "__ignore__") {
    lines.erase(lines.begin());
  }
  std::vector<ListedClass> classes;
  classes.reserve(lines.size());
  for (const TextLine& line : lines) {
    classes.push_back(ParseClass(line.text));
  }
  DOPPIO_REQUIRE(!classes.empty(), "{}: the file is empty. Put a class's name on each line.", path);
  const auto has_value = [](const ListedClass& each) { return each.value.has_value(); };
  if (classes.size() > 1 && std::all_of(classes.begin() + 1, classes.end(), has_value)) {
    const bool has_header = !has_value(classes[0]);
    return {classes.begin() + (has_header ? 1 : 0), classes.end()};
  }
  // A number that only some lines have is part of their names.
  for (size_t i = 0; i < lines.size(); ++i) {
    classes[i] = {std::string(Trim(lines[i].text, kCellMarks)), std::nullopt};
  }
  return classes;
}

}  // namespace

ClassList ReadClassList(const std::filesystem::path& root) {
  for (const char* name : kClassFiles) {
    if (std::error_code ignored; is_regular_file(root / name, ignored)) {
      return {root / name, ClassesIn(root / name)};
    }
  }
  return {};
}

}  // namespace caffe::segmentation
