#include "io/text/lines.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include "io/file.hpp"
#include "io/text/typography.hpp"

namespace caffe {

std::vector<TextLine> ReadLines(const std::string& path) {
  std::vector<TextLine> lines;
  std::istringstream text(ReadText(path));
  std::string line;
  for (int number = 1; std::getline(text, line); ++number) {
    const std::vector<std::string_view> words = SplitWords(line, kCellMarks);
    if (!words.empty() && (words[0] != "#" || Trim(line)[0] != '#')) {
      lines.push_back({line, number});
    }
  }
  return lines;
}

std::vector<std::string_view> SplitWords(std::string_view text, std::string_view marks) {
  std::vector<std::string_view> words;
  for (size_t start = 0, end = 0; start < text.size(); ++end) {
    const bool ends = end == text.size() || marks.find(text[end]) != std::string_view::npos;
    if (const size_t gap = ends ? 1 : BlankLength(text.substr(end))) {
      if (end > start) {
        words.push_back(text.substr(start, end - start));
      }
      start = end + gap;
      end = start - 1;
    }
  }
  return words;
}

std::string_view Spanning(std::string_view first, std::string_view last) {
  return {first.data(), last.data() - first.data() + last.size()};
}

std::string_view Trim(std::string_view text, std::string_view marks) {
  const std::vector<std::string_view> words = SplitWords(text, marks);
  return words.empty() ? "" : Spanning(words.front(), words.back());
}

bool IsTitled(std::string_view name, std::initializer_list<std::string_view> titles) {
  std::string letters;
  for (const unsigned char letter : name) {
    if (std::isalpha(letter) != 0 || isascii(letter) == 0) {
      letters += static_cast<char>(std::tolower(letter));
    }
  }
  return std::count(titles.begin(), titles.end(), letters) > 0;
}

std::optional<double> ParseNumber(std::string_view word) {
  word.remove_prefix(word.substr(0, 1) == "+" ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size() || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

}  // namespace caffe
