#include "finetune/layouts/class_names.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>
#include <string_view>
#include <utility>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/images/mask.hpp"
#include "io/text/lines.hpp"
#include "io/text/list_table.hpp"

namespace caffe {
namespace {

constexpr std::string_view kNameMarks = ",;:\"";

// Nothing unless the file lists classes. The likeliest has the lowest.
std::optional<int> RankAsClassList(const Path& file) {
  const std::string stem = file.stem();
  if (HasExtension(file, ".names") || HasExtension(file, ".labels")) {
    return 1;
  }
  // labels_12.txt has the boxes of an image.
  if (stem.find_first_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  if (HasExtension(file, ".txt")) {
    if (IsTitled(stem, {"classes", "classnames", "labels", "labellist", "names"})) {
      return 0;
    }
    // TensorFlow's label maps have such names too, and braces.
    if (IsTitled(stem, {"labelmap", "labelcolors"}) &&
        ReadText(file).find('{') == std::string::npos) {
      return 2;
    }
  }
  const bool is_table = HasExtension(file, ".csv") && IsTitled(stem, {"classes", "classdict"});
  return is_table ? std::optional(3) : std::nullopt;
}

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

// From "#rrggbb".
std::optional<uint32_t> HexColour(std::string_view word) {
  uint32_t rgb = 0;
  const char* const end = word.data() + word.size();
  if (word.size() != 7 || word[0] != '#' || std::from_chars(&word[1], end, rgb, 16).ptr != end) {
    return std::nullopt;
  }
  return MaskColour(rgb >> 16, (rgb >> 8) & UINT8_MAX, rgb & UINT8_MAX);
}

// A number that only a space parts from the name before it, as in "Boeing 737", is the class's only
// if `numbers_may_follow`.
ListedClass ParseClass(std::string_view line, bool numbers_may_follow) {
  std::vector<std::string_view> words = SplitWords(line, kNameMarks);
  ListedClass parsed;
  if (words.size() > 1 && (parsed.colour = HexColour(words.back()))) {
    words.pop_back();
  } else if (words.size() > 3 && (parsed.colour = ColourIn(&words[words.size() - 3]))) {
    words.resize(words.size() - 3);
  } else if (words.size() > 3 && (parsed.colour = ColourIn(words.data()))) {
    words.erase(words.begin(), words.begin() + 3);
  }
  if (words.size() > 1) {
    const std::string_view end = Spanning(words[words.size() - 2], words.back());
    if ((parsed.number = WholeNumber(words[0], UINT16_MAX))) {
      words.erase(words.begin());
    } else if ((numbers_may_follow || end.find_first_of(",;:\t") != std::string_view::npos) &&
               (parsed.number = WholeNumber(words.back(), UINT16_MAX))) {
      words.pop_back();
    }
  }
  parsed.name = words.empty() ? "" : Spanning(words.front(), words.back());
  return parsed;
}

// Nothing unless each line but a header has a number or a colour, and a name of its own. Otherwise
// the numbers are part of the names, as in "1 euro" and "2 euro".
std::vector<ListedClass> ClassesWithValues(const std::vector<TextLine>& lines) {
  const bool counts_from_zero = std::any_of(lines.begin(), lines.end(), [](const TextLine& line) {
    return SplitWords(line.text, kCellMarks).back() == "0";
  });
  std::vector<ListedClass> classes;
  std::set<std::string> names;
  for (const TextLine& line : lines) {
    const ListedClass parsed = ParseClass(line.text, counts_from_zero);
    if (!parsed.number && !parsed.colour) {
      if (&line == lines.data() && SplitWords(line.text, kNameMarks).size() > 1) {
        continue;
      }
      return {};
    }
    if (!names.insert(parsed.name).second && !parsed.colour) {
      return {};
    }
    classes.push_back(parsed);
  }
  const auto all = [&](std::optional<uint32_t> ListedClass::*value) {
    return std::all_of(classes.begin(), classes.end(),
                       [&](const ListedClass& each) { return (each.*value).has_value(); });
  };
  const bool have_numbers = all(&ListedClass::number);
  const bool have_colours = all(&ListedClass::colour);
  for (ListedClass& each : classes) {
    each.number = have_numbers ? each.number : std::nullopt;
    each.colour = have_colours ? each.colour : std::nullopt;
  }
  std::stable_sort(classes.begin(), classes.end(),
                   [](const ListedClass& a, const ListedClass& b) { return a.number < b.number; });
  return have_numbers || have_colours ? classes : std::vector<ListedClass>();
}

template <typename Words>
std::optional<size_t> ColumnTitled(const Words& header,
                                   std::initializer_list<std::string_view> titles) {
  const auto found = std::find_if(header.begin(), header.end(),
                                  [&](std::string_view title) { return IsTitled(title, titles); });
  return found != header.end() ? std::optional<size_t>(found - header.begin()) : std::nullopt;
}

// The columns of red, green and blue, if the header has all three.
template <typename Words>
std::optional<std::array<size_t, 3>> ColourColumns(const Words& header) {
  const auto red = ColumnTitled(header, {"r", "red"});
  const auto green = ColumnTitled(header, {"g", "green"});
  const auto blue = ColumnTitled(header, {"b", "blue"});
  return red && green && blue ? std::optional(std::array{*red, *green, *blue}) : std::nullopt;
}

// A table whose header says which columns have the colour. Any lines above the header are left out.
// Nothing if the file has no such header.
std::vector<ListedClass> ClassesInColourTable(const std::vector<TextLine>& lines,
                                              const Path& file) {
  const auto header = std::find_if(lines.begin(), lines.end(), [](const TextLine& line) {
    return ColourColumns(SplitWords(line.text, kCellMarks)).has_value();
  });
  const std::optional<ListTable> table = ParseTitledTable({header, lines.end()}, file);
  const auto columns = table ? ColourColumns(table->header.cells) : std::nullopt;
  if (!table || !columns) {
    return {};
  }
  const std::vector<std::string>& titles = table->header.cells;
  const auto number =
      ColumnTitled(titles, {"id", "index", "number", "classid", "labelid", "value"});
  const std::vector<std::string>& first = table->rows[0].cells;
  const size_t first_text =
      std::find_if_not(first.begin(), first.end(), ParseNumber) - first.begin();
  const size_t name =
      ColumnTitled(titles, {"name", "classname"}).value_or(first_text % first.size());

  std::vector<ListedClass> classes;
  for (const auto& [cells, line] : table->rows) {
    const std::array rgb = {Trim(cells[(*columns)[0]]), Trim(cells[(*columns)[1]]),
                            Trim(cells[(*columns)[2]])};
    const ListedClass& parsed = classes.emplace_back(
        ListedClass{std::string(Trim(cells[name])),
                    number ? WholeNumber(Trim(cells[*number]), UINT16_MAX) : std::nullopt,
                    ColourIn(rgb.data())});
    DOPPIO_REQUIRE(!parsed.name.empty() && parsed.colour,
                   "{}:{}: a class needs a name, and red, green and blue from 0 to 255.",
                   file.string(), line);
    DOPPIO_REQUIRE(!number || parsed.number, "{}:{}: its {} is not a whole number from 0 up.",
                   file.string(), line, titles[*number]);
  }
  std::stable_sort(classes.begin(), classes.end(),
                   [](const ListedClass& a, const ListedClass& b) { return a.number < b.number; });
  return classes;
}

std::vector<ListedClass> ClassesIn(const Path& file) {
  std::vector<TextLine> lines = ReadLines(file);
  if (std::vector<ListedClass> classes = ClassesInColourTable(lines, file); !classes.empty()) {
    return classes;
  }
  // labelme starts its lists with a name for the label -1.
  if (!lines.empty() &&
      (Trim(lines[0].text) == "__ignore__" ||
       (HasExtension(file, ".csv") &&
        IsTitled(lines[0].text, {"name", "names", "class", "classes", "classname", "classnames",
                                 "label", "labels", "category"})))) {
    lines.erase(lines.begin());
  }
  DOPPIO_REQUIRE(!lines.empty(), "{}: the file is empty. Put a class's name on each line.",
                 file.string());
  std::vector<ListedClass> classes = ClassesWithValues(lines);
  if (classes.empty()) {
    for (const TextLine& line : lines) {
      classes.push_back({std::string(Trim(line.text, kNameMarks))});
    }
  }
  return classes;
}

}  // namespace

ClassList ReadClassNames(const std::vector<Path>& files) {
  std::set<std::pair<std::pair<int, int>, Path>> lists;
  for (const Path& file : files) {
    if (const std::optional<int> rank = RankAsClassList(file)) {
      lists.insert({{DepthOf(file), *rank}, file});
    }
  }
  return lists.empty() ? ClassList()
                       : ClassList{lists.begin()->second, ClassesIn(lists.begin()->second)};
}

}  // namespace caffe
