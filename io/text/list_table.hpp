// A list of images that is a CSV file with a header.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/text/lines.hpp"

namespace caffe {

struct ListTable {
  struct Row {
    std::vector<std::string> cells;
    int line;
  };

  char separator;
  Row header;
  std::vector<Row> rows;  // At least one, each with as many cells as the header.
};

// Returns nullopt unless a header row comes before the first image. Other rows before that image
// are dropped. Errors name `path` and the line.
std::optional<ListTable> ParseListTable(const std::vector<TextLine>& lines,
                                        const std::string& path);

// ParseListTable recognises data rows by an image extension or a number; this is for rows that may
// have neither. Returns nullopt unless the first line has a title for each cell of the second.
std::optional<ListTable> ParseTitledTable(const std::vector<TextLine>& lines,
                                          const std::string& path);

// The column that names image files.
size_t ImageColumn(const ListTable& table);

// The columns titled "label", or else "class", "target" or "category". Without those, all that hold
// numbers, except an index before the images.
std::vector<size_t> LabelColumns(const ListTable& table);

// The column that names annotation files, if there is one.
std::optional<size_t> AnnotationColumn(const ListTable& table);

}  // namespace caffe
