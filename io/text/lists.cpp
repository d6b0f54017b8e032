#include "io/text/lists.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>
#include <string_view>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/lines.hpp"
#include "io/text/list_table.hpp"

namespace caffe {
namespace {

using Words = std::vector<std::string_view>;

bool Contains(std::string_view text, char letter) {
  return text.find(letter) != std::string_view::npos;
}

bool IsDigit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

std::string PlaceOfLine(const std::string& path, int line) {
  return fmt::format("{}:{}", path, line);
}

// For lists that were written on Windows.
std::string WithSlashes(std::string path) {
  std::replace(path.begin(), path.end(), '\\', '/');
  return path;
}

// ".jpg", or nothing: "1.5" has none.
std::string_view LetteredExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  const bool found =
      dot < path.size() - 1 && path[dot] == '.' && std::isalpha(path[dot + 1] & 0xFF) != 0;
  return found ? path.substr(dot) : "";
}

bool HasExtension(std::string_view path) { return !LetteredExtensionOf(path).empty(); }

// What stands between word `index` and the one before it.
std::string_view GapBefore(const Words& words, size_t index) {
  const std::string_view both = Spanning(words[index - 1], words[index]);
  return both.substr(0, both.size() - words[index].size()).substr(words[index - 1].size());
}

// Whether the point in a number may part the thousands, as that of "1.200" may.
bool MayGroupThousands(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const size_t point = number.find('.');
  return point >= 1 && point <= 3 && number[0] != '0' && number.size() == point + 4 &&
         std::all_of(number.begin() + point + 1, number.end(), IsDigit);
}

// `separator` parts the labels from the path. Spreadsheets write semicolons where the decimal mark
// is a comma.
std::vector<double> ParseLabels(std::string_view text, char separator) {
  const Words words = SplitWords(text, kCellMarks);
  std::vector<double> labels;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::optional<double> label = ParseNumber(words[i]);
    DOPPIO_REQUIRE(label, "the label \"{}\" is not a number. Number the classes from 0.", words[i]);
    DOPPIO_REQUIRE(
        i == 0 || separator == ',' || GapBefore(words, i) != "," || !IsDigit(words[i][0]),
        "the comma in \"{}\" may be a decimal one, or may separate labels. Write a "
        "fraction as 0.5, and separate the labels as the path is from them.",
        Spanning(words[i - 1], words[i]));
    DOPPIO_REQUIRE(separator != ';' || !MayGroupThousands(words[i]),
                   "among semicolons, the point in \"{0}\" may be a decimal one, or may group "
                   "thousands. Write {0}0 or {1:.0f}, or separate the columns with commas.",
                   words[i], 1000 * *label);
    labels.push_back(*label);
  }
  return labels;
}

// How many words of a line are its path. The numbers at the end are labels, but a path that has
// neither quotes nor an image's extension may end in numbers too. It then leaves `fewest` labels.
size_t PathLength(std::string_view line, const Words& words, size_t fewest) {
  size_t length = words.size();
  while (length > 1 && ParseNumber(words[length - 1])) {
    --length;
  }
  const auto gap_has = [&](size_t index, const char* marks) {
    return GapBefore(words, index).find_first_of(marks) != std::string_view::npos;
  };
  if (Contains(Spanning(line, words[0]), '"')) {
    size_t inside = 1;
    while (inside < words.size() && !gap_has(inside, "\"")) {
      ++inside;
    }
    return std::max(length, inside);
  }
  const bool spaced = length < words.size() && !gap_has(words.size() - 1, ",;\t");
  while (length + fewest < words.size() && !IsNamedLikeAnImage(std::string(words[length - 1])) &&
         (spaced || !gap_has(length, ",;\t"))) {
    ++length;
  }
  return length;
}

ListedImage ParseEntry(const TextLine& line, size_t fewest_labels) {
  const Words words = SplitWords(line.text, kCellMarks);
  size_t length = PathLength(line.text, words, fewest_labels);
  if (length == words.size() && length > 1 && HasExtension(words[length - 2]) &&
      !HasExtension(words.back())) {
    --length;  // A label that is not a number.
  }
  ListedImage image = {std::string(Spanning(words[0], words[length - 1])), {}, line.number};
  if (length < words.size()) {
    const std::string_view gap = GapBefore(words, length);
    const char separator = Contains(gap, ';')                        ? ';'
                           : Contains(gap, ',') && gap.back() != '"' ? ','
                                                                     : ' ';
    image.labels = ParseLabels(Spanning(words[length], words.back()), separator);
  }
  return image;
}

bool IsEntry(const TextLine& line) {
  const Words words = SplitWords(line.text, kCellMarks);
  return (words.size() > 1 && ParseNumber(words.back())) ||
         std::any_of(words.begin(), words.end(), HasExtension);
}

std::vector<ListedImage> EntriesOf(const std::vector<TextLine>& lines, const std::string& path,
                                   size_t fewest_labels) {
  DOPPIO_REQUIRE(!lines.empty(), "{}: the list is empty.", path);
  const auto after_titles = std::find_if(lines.begin(), lines.end(), IsEntry);
  std::vector<ListedImage> images;
  for (auto line = after_titles == lines.end() ? lines.begin() : after_titles; line != lines.end();
       ++line) {
    images.push_back(
        At(PlaceOfLine(path, line->number), [&] { return ParseEntry(*line, fewest_labels); }));
  }
  return images;
}

std::vector<ListedImage> EntriesOf(const ListTable& table, const std::string& path) {
  const size_t paths = ImageColumn(table);
  const std::vector<size_t> columns =
      At(PlaceOfLine(path, table.header.line), [&] { return LabelColumns(table); });
  std::vector<ListedImage> images;
  for (const ListTable::Row& row : table.rows) {
    std::string labels;
    for (const size_t column : columns) {
      labels += row.cells[column] + " ";
    }
    At(PlaceOfLine(path, row.line), [&] {
      DOPPIO_REQUIRE(!row.cells[paths].empty(), "the row names no image.");
      images.push_back(
          {row.cells[paths], ParseLabels(labels, table.separator == ';' ? ';' : ' '), row.line});
    });
  }
  return images;
}

std::string InRootFolder(const std::string& path, const std::string& root) {
  return root.empty() || root.back() == '/' ? root + path : root + "/" + path;
}

}  // namespace

std::vector<ListedImage> ReadImageList(const std::string& path) {
  const std::vector<TextLine> lines = ReadLines(path);
  const std::optional<ListTable> table = ParseListTable(lines, path);
  std::vector<ListedImage> images = table ? EntriesOf(*table, path) : EntriesOf(lines, path, 1);
  for (const ListedImage& image : images) {
    DOPPIO_REQUIRE(image.labels.size() == images[0].labels.size(),
                   "{}:{}: \"{}\" has {}, but the image on line {} has {}. Give each as many, and "
                   "put quotes around a path that ends in a number.",
                   path, image.line, image.path, Counted(image.labels.size(), "label"),
                   images[0].line, images[0].labels.size());
  }
  return images;
}

std::vector<ListedImage> ReadSizeList(const std::string& path) {
  return EntriesOf(ReadLines(path), path, 2);
}

std::vector<ListedPair> ReadPairList(const std::string& path) {
  const std::vector<TextLine> lines = ReadLines(path);
  std::vector<ListedPair> pairs;
  const auto add = [&](std::string_view image, std::string_view annotation, int line) {
    DOPPIO_REQUIRE(!image.empty() && !annotation.empty(),
                   "{}:{}: give an image and its annotation, as in \"a.jpg a.xml\".", path, line);
    pairs.push_back({std::string(image), std::string(annotation), line});
  };
  const std::optional<ListTable> table = ParseListTable(lines, path);
  if (const std::optional<size_t> annotations = table ? AnnotationColumn(*table) : std::nullopt) {
    const size_t images = ImageColumn(*table);
    for (const ListTable::Row& row : table->rows) {
      add(row.cells[images], row.cells[*annotations], row.line);
    }
    return pairs;
  }
  for (auto line = std::find_if(lines.begin(), lines.end(), IsEntry); line != lines.end(); ++line) {
    // Either path may have spaces, so the first ends where a word has an extension.
    const Words words = SplitWords(line->text, kCellMarks);
    const auto last = std::find_if(words.rbegin() + 1, words.rend(), HasExtension);
    add(last == words.rend() ? "" : Spanning(words[0], *last), Spanning(last[-1], words.back()),
        line->number);
  }
  DOPPIO_REQUIRE(!pairs.empty(), "{}: the list has no image with an annotation.", path);
  return pairs;
}

std::vector<std::string> ReadPathList(const std::string& path) {
  std::vector<std::string> paths;
  for (const TextLine& line : ReadLines(path)) {
    const std::string_view whole = Trim(line.text, kCellMarks);
    const Words words = SplitWords(whole);
    const auto is_a_path = [&](std::string_view word) {
      return HasExtension(word) && LetteredExtensionOf(word) == LetteredExtensionOf(whole);
    };
    const bool several =
        Trim(line.text)[0] != '"' && std::all_of(words.begin(), words.end(), is_a_path);
    for (const std::string_view typed : several ? words : Words{whole}) {
      paths.emplace_back(typed);
    }
  }
  DOPPIO_REQUIRE(!paths.empty(), "{}: the list is empty.", path);
  return paths;
}

std::string FindListedFile(const std::string& path, const ListOrigin& origin) {
  const std::string& root = origin.root_folder;
  // The typed bytes go first, as some encodings have that of a backslash inside other letters.
  const std::string slashed = WithSlashes(path);
  for (const std::string& beside : {std::string(), origin.list, origin.definition}) {
    for (const std::string& name :
         {root + path, InRootFolder(path, root), root + slashed, InRootFolder(slashed, root)}) {
      const auto candidate = std::filesystem::path(beside).parent_path() / name;
      if (std::error_code ignored; exists(candidate, ignored)) {
        return candidate;
      }
    }
  }
  try {
    return FindFile(InRootFolder(path, root), origin.list);
  } catch (const Error& error) {
    const Words words = SplitWords(path, kCellMarks);
    if (words.size() > 1 && ParseNumber(words[0])) {
      throw error.WithAdvice("If the number is a label, put the path first, or add a CSV header.");
    }
    if (!std::all_of(path.begin(), path.end(), isascii)) {
      throw error.WithAdvice(
          "If the file is there, the list spells its accents otherwise: save the list as UTF-8.");
    }
    throw;
  }
}

}  // namespace caffe
