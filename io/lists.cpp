#include "io/lists.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <optional>
#include <sstream>
#include <string_view>

#include "base/check.hpp"
#include "base/function_ref.hpp"
#include "base/text.hpp"
#include "io/file.hpp"

namespace caffe {
namespace {

constexpr std::string_view kSeparators = " \t,;\"";
constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr std::string_view kNoBreakSpace = "\u00A0";

// The length of the separator that `text` ends in, or 0.
size_t LastSeparator(std::string_view text) {
  if (text.size() >= 2 && text.substr(text.size() - 2) == kNoBreakSpace) {
    return kNoBreakSpace.size();
  }
  return !text.empty() && kSeparators.find(text.back()) != std::string_view::npos ? 1 : 0;
}

std::string_view TrimEnd(std::string_view text) {
  while (const size_t length = LastSeparator(text)) {
    text.remove_suffix(length);
  }
  return text;
}

std::string_view LastWord(std::string_view text) {
  std::string_view before = text;
  while (!before.empty() && LastSeparator(before) == 0) {
    before.remove_suffix(1);
  }
  return text.substr(before.size());
}

std::string_view BeforeLastWord(std::string_view text) {
  return TrimEnd(text.substr(0, text.size() - LastWord(text).size()));
}

// Calls visit(line, number) on each line that says something, trimmed.
void ForEachLine(const std::string& path, FunctionRef<void(std::string_view, int)> visit) {
  std::istringstream text(ReadText(path));
  std::string whole;
  for (int number = 1; std::getline(text, whole); ++number) {
    std::string_view line = TrimEnd(whole);
    // Lists that were joined keep their byte-order marks.
    line.remove_prefix(line.rfind(kByteOrderMark, 0) == 0 ? kByteOrderMark.size() : 0);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.empty() && line != "#" && line.substr(0, 2) != "# ") {
      visit(line, number);
    }
  }
}

std::string CleanPath(std::string_view typed) {
  std::string path(typed.substr(typed[0] == '"' ? 1 : 0));
  std::replace(path.begin(), path.end(), '\\', '/');
  return path;
}

// ".jpg", or nothing.
std::string_view ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  const bool found =
      dot < path.size() - 1 && path[dot] == '.' && std::isalpha(path[dot + 1] & 0xFF) != 0;
  return found ? path.substr(dot) : "";
}

std::optional<double> ParseLabel(std::string_view word) {
  word.remove_prefix(word.substr(0, 1) == "+" ? 1 : 0);
  double label = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), label);
  if (error != std::errc() || end != word.data() + word.size() || !std::isfinite(label)) {
    return std::nullopt;
  }
  return label;
}

// `labels` is the part of a line after the path. In "a.jpg 0,5" there may be one label or two.
void RequireOneReading(std::string_view labels) {
  const size_t first = labels.find_first_of("0123456789");
  const size_t comma = labels.find(',');
  const bool commas_separate = comma < first && labels.find_first_of("\",", comma + 1) != comma + 1;
  const size_t inner = labels.find(',', first);
  const bool in_a_number = inner < labels.size() - 1 && std::isdigit(labels[inner + 1] & 0xFF) != 0;
  DOPPIO_REQUIRE(commas_separate || !in_a_number,
                 "the comma in \"{}\" may be a decimal one, or may separate labels. Write a "
                 "fraction as 0.5, and separate the labels as the path is from them.",
                 labels.substr(first));
}

// The labels are the numbers at the end of the line, up to `most`. The path is all before them.
ListedImage ParseEntry(std::string_view line, int number, size_t most = SIZE_MAX) {
  std::vector<double> labels;
  std::string_view path = line;
  while (labels.size() < most) {
    const std::string_view word = LastWord(path);
    const std::string_view before = BeforeLastWord(path);
    const bool in_quotes = line[0] == '"' && before.size() < line.find('"', 1);
    const std::optional<double> label = ParseLabel(word);
    if (!label || before.empty() || in_quotes) {
      break;
    }
    labels.insert(labels.begin(), *label);
    path = before;
  }
  if (!labels.empty()) {
    RequireOneReading(line.substr(path.size()));
  }
  return {CleanPath(path), labels, number};
}

std::string InRootFolder(const std::string& path, const std::string& root) {
  return root.empty() || root.back() == '/' ? root + path : root + "/" + path;
}

std::optional<std::string> LookForListedFile(const std::string& path, const ListOrigin& origin) {
  namespace fs = std::filesystem;
  const std::string& root = origin.root_folder;
  for (const std::string& beside : {std::string(), origin.list, origin.definition}) {
    for (const std::string& name : {root + path, InRootFolder(path, root)}) {
      const fs::path candidate = fs::path(beside).parent_path() / name;
      if (std::error_code ignored; fs::exists(candidate, ignored)) {
        return candidate;
      }
    }
  }
  return std::nullopt;
}

// "page 12 3" has one label if there is a file "page 12". Once a line has had several, all must,
// so the disk is asked no more.
ListedImage ReadEntry(std::string_view line, int number, const ListOrigin& origin,
                      const std::vector<ListedImage>& earlier) {
  if (earlier.empty() || earlier.back().labels.size() <= 1) {
    ListedImage image = ParseEntry(line, number, 1);
    if (ParseLabel(LastWord(image.path)) && LookForListedFile(image.path, origin)) {
      return image;
    }
  }
  return ParseEntry(line, number);
}

void RequireNoWordAsLabel(const ListedImage& image) {
  const std::string_view word = LastWord(image.path);
  const std::string_view before = BeforeLastWord(image.path);
  DOPPIO_REQUIRE(!image.labels.empty() || !ExtensionOf(word).empty() || ExtensionOf(before).empty(),
                 "the label \"{}\" is not a number. Number the classes from 0.", word);
}

void DropTitleRows(std::vector<ListedImage>* images) {
  const auto first = std::find_if(images->begin(), images->end(), [](const ListedImage& image) {
    // In "a.jpg n/a", the slash hides the extension.
    return !image.labels.empty() || !ExtensionOf(image.path).empty() ||
           !ExtensionOf(BeforeLastWord(image.path)).empty();
  });
  if (first != images->end()) {
    images->erase(images->begin(), first);
  }
}

}  // namespace

std::vector<ListedImage> ReadImageList(const ListOrigin& origin) {
  const std::string& path = origin.list;
  std::vector<ListedImage> images;
  const auto place = [&](int line) { return fmt::format("{}:{}", path, line); };
  ForEachLine(path, [&](std::string_view line, int number) {
    images.push_back(At(place(number), [&] { return ReadEntry(line, number, origin, images); }));
  });
  DOPPIO_REQUIRE(!images.empty(), "{}: the list is empty.", path);
  DropTitleRows(&images);
  for (const ListedImage& image : images) {
    At(place(image.line), [&] {
      RequireNoWordAsLabel(image);
      DOPPIO_REQUIRE(image.labels.size() == images[0].labels.size(),
                     "\"{}\" has {}, but the image on line {} has {}. Give each as many, and put "
                     "quotes around a path that ends in a number.",
                     image.path, Counted(image.labels.size(), "label"), images[0].line,
                     images[0].labels.size());
    });
  }
  return images;
}

std::vector<ListedPair> ReadPairList(const std::string& path) {
  std::vector<ListedPair> pairs;
  ForEachLine(path, [&](std::string_view line, int number) {
    // Either path may have spaces, so the first ends where a word has an extension.
    std::string_view image = BeforeLastWord(line);
    while (!image.empty() && ExtensionOf(LastWord(image)).empty()) {
      image = BeforeLastWord(image);
    }
    if (pairs.empty() && image.empty() && ExtensionOf(line).empty()) {
      return;
    }
    DOPPIO_REQUIRE(!image.empty(),
                   "{}:{}: give an image and its annotation, as in \"a.jpg a.xml\".", path, number);
    std::string_view annotation = line.substr(image.size());
    const std::string separators = std::string(kSeparators).append(kNoBreakSpace);
    annotation.remove_prefix(
        std::min(annotation.find_first_not_of(separators), annotation.size() - 1));
    pairs.push_back({CleanPath(image), CleanPath(annotation), number});
  });
  DOPPIO_REQUIRE(!pairs.empty(), "{}: the list has no image with an annotation.", path);
  return pairs;
}

std::vector<std::string> ReadPathList(const std::string& path) {
  std::vector<std::string> paths;
  ForEachLine(path, [&](std::string_view line, int number) {
    const std::string whole = CleanPath(line);
    std::istringstream stream(whole);
    const std::vector<std::string> words(std::istream_iterator<std::string>{stream}, {});
    const auto is_a_path = [&](const std::string& word) {
      return !ExtensionOf(word).empty() && ExtensionOf(word) == ExtensionOf(whole);
    };
    if (line[0] != '"' && std::all_of(words.begin(), words.end(), is_a_path)) {
      paths.insert(paths.end(), words.begin(), words.end());
    } else {
      paths.push_back(whole);
    }
  });
  DOPPIO_REQUIRE(!paths.empty(), "{}: the list is empty.", path);
  return paths;
}

std::string FindListedFile(const std::string& path, const ListOrigin& origin) {
  const std::optional<std::string> found = LookForListedFile(path, origin);
  if (found) {
    return *found;
  }
  const size_t end = std::min(path.find_first_of(kSeparators), path.size());
  const size_t rest = std::min(path.find_first_not_of(kSeparators, end), path.size());
  DOPPIO_REQUIRE(rest == path.size() || !ParseLabel(path.substr(0, end)) ||
                     !LookForListedFile(path.substr(rest), origin),
                 "the number {} stands before \"{}\". Put the path first.", path.substr(0, end),
                 path.substr(rest));
  DOPPIO_REQUIRE(std::all_of(path.begin(), path.end(), [](char letter) { return isascii(letter); }),
                 "cannot find \"{}\". If the file is there, the list spells its accents otherwise: "
                 "save the list as UTF-8.",
                 InRootFolder(path, origin.root_folder));
  return FindFile(InRootFolder(path, origin.root_folder), origin.list);
}

}  // namespace caffe
