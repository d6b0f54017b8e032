#pragma once

#include <string>
#include <utility>
#include <vector>

namespace caffe {

// Rows of text in columns that line up.
class Table {
 public:
  // For each column, '<' to align it left or '>' to align it right.
  explicit Table(std::string alignments) : alignments_(std::move(alignments)) {}

  // A row may leave out its last cells.
  void Add(std::vector<std::string> cells);
  std::string ToString() const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

// For a cell: "431", "25.6 M"; nothing for 0.
std::string Abbreviated(double count);

}  // namespace caffe
