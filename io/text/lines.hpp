// Splitting a hand-written text file into lines, words and numbers.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace caffe {

// The separators and the quote character of a CSV row.
inline constexpr std::string_view kCellMarks = ",;\"";

struct TextLine {
  std::string text;
  int number;  // From 1.
};

// Leaves out "# " comments, and lines that have only blanks and kCellMarks.
std::vector<TextLine> ReadLines(const std::string& path);

// Views of the parts of `text` between blanks of any kind and the characters in `marks`.
std::vector<std::string_view> SplitWords(std::string_view text, std::string_view marks = "");

// From the start of `first` to the end of `last`, which are views of one text.
std::string_view Spanning(std::string_view first, std::string_view last);

// From the start of the first word to the end of the last.
std::string_view Trim(std::string_view text, std::string_view marks = "");

// Whether the letters of `name`, in lower case, equal one of `titles`: "Label_2" matches "label".
bool IsTitled(std::string_view name, std::initializer_list<std::string_view> titles);

// Nothing unless the whole word is a finite number.
std::optional<double> ParseNumber(std::string_view word);

}  // namespace caffe
