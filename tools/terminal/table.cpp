#include "tools/terminal/table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace caffe {

void Table::Add(std::vector<std::string> cells) {
  for (std::string& cell : cells) {
    cell = ForTerminal(cell);
  }
  rows_.push_back(std::move(cells));
}

std::string Table::ToString() const {
  std::vector<size_t> widths(alignments_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), row[i].size());
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += alignments_[i] == '<' ? fmt::format("{:<{}}  ", row[i], widths[i])
                                    : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string Abbreviated(double count) {
  for (const char* unit : {"", " k", " M", " G", " T"}) {
    if (count < 999.5) {
      return count == 0 ? "" : fmt::format("{:.3g}{}", count, unit);
    }
    count /= 1000;
  }
  return fmt::format("{:.0f} P", count);
}

}  // namespace caffe
