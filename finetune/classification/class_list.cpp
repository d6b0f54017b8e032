#include "finetune/classification/class_list.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/check.hpp"
#include "finetune/images.hpp"
#include "io/text/image_folder.hpp"
#include "io/text/list_table.hpp"

namespace caffe {
namespace {

struct ListedClass {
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

// Names come before numbers, where a table has both.
size_t ClassColumn(const ListTable& table, std::optional<size_t> split, const std::string& path) {
  if (const auto titled =
          ColumnTitled(table, {"classname", "labelname", "categoryname", "class", "label", "labels",
                               "category", "target", "classid", "labelid", "categoryid"})) {
    return *titled;
  }
  std::vector<size_t> others;
  for (size_t column = 0; column < table.header.cells.size(); ++column) {
    if (column != ImageColumn(table) && column != split &&
        !IsTitled(table.header.cells[column], {"", "id", "idx", "index", "unnamed"})) {
      others.push_back(column);
    }
  }
  DOPPIO_REQUIRE(others.size() == 1,
                 "{}: which of its columns has the classes is not clear. Give that one the title "
                 "\"label\".",
                 path);
  return others[0];
}

std::vector<ListedClass> RowsOfTable(const ListTable& table, const std::string& path) {
  const std::optional<size_t> split = ColumnTitled(table, {"split", "subset", "set", "dataset"});
  const size_t classes = ClassColumn(table, split, path);
  const size_t images = ImageColumn(table);
  std::vector<ListedClass> rows;
  rows.reserve(table.rows.size());
  for (const ListTable::Row& row : table.rows) {
    rows.push_back(
        {row.cells[images], row.cells[classes], split ? row.cells[*split] : "", row.line});
  }
  return rows;
}

// The path ends with the first word that is named like an image. If nothing follows it, the class
// comes first, and ends at a comma, a semicolon or a tab.
ListedClass RowOfLine(const TextLine& line, const std::string& path) {
  const std::vector<std::string_view> words = SplitWords(line.text, kCellMarks);
  const auto last = std::find_if(words.begin(), words.end(), [](std::string_view word) {
    return IsNamedLikeAPicture(std::string(word));
  });
  DOPPIO_REQUIRE(last != words.end(), "{}:{}: the line names no image file, such as cats/1.jpg.",
                 path, line.number);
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

std::string FindImage(std::string name, const std::filesystem::path& list) {
  std::replace(name.begin(), name.end(), '\\', '/');
  const std::filesystem::path beside = list.parent_path();
  for (const std::filesystem::path& folder : {beside, beside / list.stem(), beside / "images",
                                              beside / "train", std::filesystem::current_path()}) {
    if (std::error_code ignored; is_regular_file(folder / name, ignored)) {
      return folder / name;
    }
  }
  Fail("there is no image \"{}\" in {}.", name, beside.string());
}

}  // namespace

LabelledImages ReadClassList(const std::string& path) {
  const std::vector<TextLine> lines = ReadLines(path);
  DOPPIO_REQUIRE(!lines.empty(), "{}: the list is empty.", path);
  std::vector<ListedClass> rows;
  if (const std::optional<ListTable> table = ParseListTable(lines, path)) {
    rows = RowsOfTable(*table, path);
  } else {
    for (const TextLine& line : lines) {
      rows.push_back(RowOfLine(line, path));
    }
  }
  std::vector<LabelledImage> images(rows.size());
  const std::filesystem::path list = std::filesystem::absolute(path);
  CheckEach(rows.size(), [&](size_t i) {
    const ListedClass& row = rows[i];
    const std::string place = fmt::format("{}:{}", path, row.line);
    DOPPIO_REQUIRE(!row.class_name.empty(), "{}: \"{}\" has no class.", place, row.image);
    images[i] = {row.image, At(place, [&] { return FindImage(row.image, list); }), row.class_name,
                 place};
  });
  LabelledImages splits;
  std::vector<LabelledImage> tests;
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string& split = rows[i].split;
    if (IsTitled(split, {"val", "valid", "validation", "dev"})) {
      splits.validation.push_back(images[i]);
    } else {
      (IsTitled(split, {"test", "testing"}) ? tests : splits.training).push_back(images[i]);
    }
  }
  if (splits.validation.empty()) {
    splits.validation = std::move(tests);
  }
  return splits;
}

}  // namespace caffe
