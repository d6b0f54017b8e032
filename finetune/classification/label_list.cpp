#include "finetune/classification/label_list.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "finetune/classification/image_finder.hpp"
#include "finetune/images.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/list_table.hpp"

namespace caffe {
namespace {

struct LabelRow {
  std::string image;
  std::string class_name;
  std::string split;
  int line;
};

std::optional<size_t> ColumnTitled(const ListTable& table,
                                   std::initializer_list<std::string_view> titles) {
  const std::vector<std::string>& cells = table.header.cells;
  for (const std::string_view title : titles) {
    const auto found = std::find_if(cells.begin(), cells.end(), [&](const std::string& cell) {
      return IsTitled(cell, {title});
    });
    if (found != cells.end()) {
      return found - cells.begin();
    }
  }
  return std::nullopt;
}

// Its names may lack their extensions.
std::optional<size_t> ColumnOfNames(const ListTable& table) {
  return ColumnTitled(table, {"path", "filepath", "imagepath", "file", "filename", "image", "img",
                              "imagename", "imageid", "imgid", "idcode", "id", "name"});
}

// A column titled "dataset" may as well say where each image is from.
std::optional<size_t> SplitColumn(const ListTable& table) {
  if (const auto titled = ColumnTitled(table, {"split"})) {
    return titled;
  }
  const std::optional<size_t> column = ColumnTitled(table, {"subset", "set", "dataset"});
  const auto names_a_part = [&](const ListTable::Row& row) {
    return column && PartNamed(row.cells[*column]) != Part::kUnspecified;
  };
  return std::any_of(table.rows.begin(), table.rows.end(), names_a_part) ? column : std::nullopt;
}

// Names come before numbers, where a table has both.
size_t ClassColumn(const ListTable& table, size_t images, std::optional<size_t> split,
                   const std::string& path) {
  if (const auto titled =
          ColumnTitled(table, {"classname", "labelname", "categoryname", "class", "label", "labels",
                               "category", "target", "classid", "labelid", "categoryid"})) {
    return *titled;
  }
  std::vector<size_t> others;
  for (size_t column = 0; column < table.header.cells.size(); ++column) {
    if (column != images && column != split &&
        !IsTitled(table.header.cells[column],
                  {"", "id", "idx", "index", "unnamed", "subset", "set", "dataset"})) {
      others.push_back(column);
    }
  }
  DOPPIO_REQUIRE(others.size() == 1,
                 "{}: which of its columns has the classes is not clear. Give that one the title "
                 "\"label\". A column for each class will not do: name each image's class in one.",
                 path);
  return others[0];
}

std::vector<LabelRow> RowsOfTable(const ListTable& table, size_t images, const std::string& path) {
  const std::optional<size_t> split = SplitColumn(table);
  const size_t classes = ClassColumn(table, images, split, path);
  std::vector<LabelRow> rows;
  rows.reserve(table.rows.size());
  for (const ListTable::Row& row : table.rows) {
    rows.push_back(
        {row.cells[images], row.cells[classes], split ? row.cells[*split] : "", row.line});
  }
  return rows;
}

// The path ends with the first word that is named like an image. If nothing follows it, the class
// comes first, and ends at a comma, a semicolon or a tab.
LabelRow RowOfLine(const TextLine& line, const std::string& path) {
  const std::vector<std::string_view> words = SplitWords(line.text, kCellMarks);
  const auto last = std::find_if(words.begin(), words.end(), [](std::string_view word) {
    return IsNamedLikeAnImage(std::string(word));
  });
  DOPPIO_REQUIRE(last != words.end(), "{}:{}: the line names no image file, such as cats/1.jpg.{}",
                 path, line.number,
                 line.number == 1 ? " If it is a header, it must be followed by rows that each "
                                    "have an image and a class, on one line."
                                  : "");
  const std::string_view image = Spanning(words[0], *last);
  if (last + 1 != words.end()) {
    return {std::string(image), std::string(Spanning(last[1], words.back())), "", line.number};
  }
  const size_t mark = image.find_first_of(",;\t");
  return {
      std::string(Trim(image.substr(mark + 1), kCellMarks)),
      mark == std::string_view::npos ? "" : std::string(Trim(image.substr(0, mark), kCellMarks)),
      "", line.number};
}

bool NamesAnImageFile(const TextLine& line) {
  const std::vector<std::string_view> words = SplitWords(line.text, kCellMarks);
  return std::any_of(words.begin(), words.end(),
                     [](std::string_view word) { return IsNamedLikeAnImage(std::string(word)); });
}

std::vector<LabelRow> ReadRows(const std::string& path) {
  const std::vector<TextLine> lines = ReadLines(path);
  DOPPIO_REQUIRE(!lines.empty(), "{}: the list is empty.", path);
  if (std::none_of(lines.begin(), lines.end(), NamesAnImageFile)) {
    const std::optional<ListTable> table = ParseTitledTable(lines, path);
    if (const std::optional<size_t> names = table ? ColumnOfNames(*table) : std::nullopt) {
      return RowsOfTable(*table, *names, path);
    }
  }
  if (const std::optional<ListTable> table = ParseListTable(lines, path)) {
    return RowsOfTable(*table, ImageColumn(*table), path);
  }
  std::vector<LabelRow> rows;
  rows.reserve(lines.size());
  for (const TextLine& line : lines) {
    rows.push_back(RowOfLine(line, path));
  }
  return rows;
}

}  // namespace

std::vector<LabelledImage> ReadLabelList(const std::string& path) {
  const std::vector<LabelRow> rows = ReadRows(path);
  std::vector<LabelledImage> images(rows.size());
  ImageFinder finder(path);
  CheckEach(rows.size(), [&](size_t i) {
    const LabelRow& row = rows[i];
    const std::string place = fmt::format("{}:{}", path, row.line);
    DOPPIO_REQUIRE(!row.class_name.empty(), "{}: \"{}\" has no class.", place, row.image);
    const Part part = PartNamed(row.split);
    DOPPIO_REQUIRE(part != Part::kUnspecified || row.split.empty(),
                   "{}: the split \"{}\" is unknown. Write train, val or test.", place, row.split);
    images[i] = {row.image, At(place, [&] { return finder.Find(row.image, part); }), row.class_name,
                 place, part};
  });
  return images;
}

bool IsLabelList(const std::string& path) {
  std::vector<LabelRow> rows;
  try {
    rows = ReadRows(path);
  } catch (const Error& error) {
    LOG(WARNING) << ForTerminal(error.what());
    return false;
  }
  std::set<std::string> classes;
  for (const LabelRow& row : rows) {
    classes.insert(row.class_name);
  }
  ImageFinder finder(path);
  const auto is_there = [&](const LabelRow& row) {
    try {
      return !finder.Find(row.image, PartNamed(row.split)).empty();
    } catch (const Error&) {
      return false;
    }
  };
  // Captions differ from row to row.
  return classes.size() > 1 && classes.size() < rows.size() &&
         std::any_of(rows.begin(), rows.end(), is_there);
}

}  // namespace caffe
