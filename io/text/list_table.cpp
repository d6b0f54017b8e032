#include "io/text/list_table.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include <csv.h>

#include "base/check.hpp"
#include "io/text/image_folder.hpp"

namespace caffe {
namespace {

using Columns = std::vector<size_t>;
using LineIterator = std::vector<TextLine>::const_iterator;
using Rows = std::vector<ListTable::Row>;

// The last row has no cells, unless a quote was left open in it.
Rows ParseCsv(LineIterator line, LineIterator end, char separator) {
  const auto add_cell = [](void* bytes, size_t size, void* rows) {
    static_cast<Rows*>(rows)->back().cells.emplace_back(Trim({static_cast<char*>(bytes), size}));
  };
  const auto add_row = [](int terminator, void* rows) { static_cast<Rows*>(rows)->emplace_back(); };
  csv_parser parser = {};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator);
  Rows rows(1);
  for (; line != end; ++line) {
    rows.back().line = rows.back().line > 0 ? rows.back().line : line->number;
    const std::string text = line->text + "\n";
    csv_parse(&parser, text.data(), text.size(), add_cell, add_row, &rows);
  }
  return rows;
}

size_t FilledWidth(const ListTable::Row& row) {
  return row.cells.rend() - std::find_if(row.cells.rbegin(), row.cells.rend(),
                                         [](const std::string& cell) { return !cell.empty(); });
}

bool HasData(const ListTable::Row& row) {
  return std::any_of(row.cells.begin(), row.cells.end(), [](const std::string& cell) {
    return ParseNumber(cell) || IsNamedLikeAnImage(cell);
  });
}

bool IsLabelTitle(const std::string& title) {
  return IsTitled(title, {"label", "labels", "labelid", "labelidx", "labelindex", "class",
                          "classid", "classidx", "classindex", "target", "category", "categoryid"});
}

// Keeps the items that pass `test`, unless none does.
template <typename Item, typename Test>
void Prefer(std::vector<Item>* items, const Test& test) {
  if (std::any_of(items->begin(), items->end(), test)) {
    items->erase(std::remove_if(items->begin(), items->end(), std::not_fn(test)), items->end());
  }
}

// The first line that names an image; or else, the first with a number.
LineIterator FirstEntry(const std::vector<TextLine>& lines) {
  const auto first_with = [&](const auto& test) {
    return std::find_if(lines.begin(), lines.end(), [&](const TextLine& line) {
      const std::vector<std::string_view> words = SplitWords(line.text, kCellMarks);
      return std::any_of(words.begin(), words.end(), test);
    });
  };
  const auto image =
      first_with([](std::string_view word) { return IsNamedLikeAnImage(std::string(word)); });
  return image != lines.end() ? image : first_with(ParseNumber);
}

// The line before `entry` that has a title for each of its cells, or else `entry`.
LineIterator HeaderOf(LineIterator begin, LineIterator entry, char separator) {
  const auto row_at = [&](LineIterator line) { return ParseCsv(line, line + 1, separator)[0]; };
  const ListTable::Row first = row_at(entry);
  std::vector<LineIterator> headers;
  for (auto line = begin; line != entry && first.cells.size() > 1 && HasData(first); ++line) {
    const ListTable::Row row = row_at(line);
    if (row.cells.size() >= std::max<size_t>(FilledWidth(first), 2) && !HasData(row)) {
      headers.push_back(line);
    }
  }
  Prefer(&headers, [&](LineIterator line) {
    const std::vector<std::string> titles = row_at(line).cells;
    return std::any_of(titles.begin(), titles.end(), IsLabelTitle);
  });
  return headers.empty() ? entry : headers.back();
}

// The rows start with the header. Those between it and the first that `is_entry` are dropped.
ListTable TableFrom(Rows rows, char separator, const std::string& path,
                    bool (*is_entry)(const ListTable::Row&)) {
  DOPPIO_REQUIRE(rows.back().line == 0, "{}:{}: a quote is never closed.", path, rows.back().line);
  ListTable table = {separator, rows[0], {}};
  const size_t width = table.header.cells.size();
  for (auto row = std::find_if(rows.begin() + 1, rows.end() - 1, is_entry); row != rows.end() - 1;
       ++row) {
    DOPPIO_REQUIRE(FilledWidth(*row) <= width,
                   "{}:{}: it has {} cells, but the header has {}. Put quotes around a cell with "
                   "{:?} in it.",
                   path, row->line, FilledWidth(*row), width, separator);
    row->cells.resize(width);
    table.rows.push_back(std::move(*row));
  }
  DOPPIO_REQUIRE(!table.rows.empty(), "{}: the list is empty.", path);
  return table;
}

Columns AllColumns(const ListTable& table) {
  Columns columns(table.header.cells.size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

bool HoldsNumbers(const ListTable& table, size_t column) {
  return std::any_of(table.rows.begin(), table.rows.end(), [&](const ListTable::Row& row) {
    const std::vector<std::string_view> words = SplitWords(row.cells[column], kCellMarks);
    return !words.empty() && std::all_of(words.begin(), words.end(), ParseNumber);
  });
}

bool HoldsText(const ListTable& table, size_t column) {
  return !HoldsNumbers(table, column) &&
         std::any_of(table.rows.begin(), table.rows.end(),
                     [&](const ListTable::Row& row) { return !row.cells[column].empty(); });
}

// With no title to go by, a column of numbers may be no label, beside one that names the classes.
void RequireNoRivalToNumbers(const ListTable& table, const Columns& columns) {
  const std::vector<std::string>& titles = table.header.cells;
  const auto first_that = [&](const auto& holds) {
    return std::find_if(columns.begin(), columns.end(), [&](size_t i) { return holds(table, i); });
  };
  const auto numbers = first_that(HoldsNumbers);
  const auto text = first_that(HoldsText);
  DOPPIO_REQUIRE(
      numbers == columns.end() || text == columns.end() || IsLabelTitle(titles[*numbers]),
      "the labels may be in \"{}\" or in \"{}\". Give each column of labels the title "
      "\"label\", and number the classes from 0.",
      titles[*text], titles[*numbers]);
}

}  // namespace

std::optional<ListTable> ParseListTable(const std::vector<TextLine>& lines,
                                        const std::string& path) {
  const auto entry = FirstEntry(lines);
  if (entry == lines.end()) {
    return std::nullopt;
  }
  for (const char separator : {'\t', ';', ','}) {
    if (const auto header = HeaderOf(lines.begin(), entry, separator); header != entry) {
      return TableFrom(ParseCsv(header, lines.end(), separator), separator, path, HasData);
    }
  }
  return std::nullopt;
}

std::optional<ListTable> ParseTitledTable(const std::vector<TextLine>& lines,
                                          const std::string& path) {
  const size_t mark = lines.size() < 2 ? std::string::npos : lines[0].text.find_first_of("\t;,");
  if (mark == std::string::npos) {
    return std::nullopt;
  }
  const char separator = lines[0].text[mark];
  Rows rows = ParseCsv(lines.begin(), lines.end(), separator);
  if (rows.size() < 2 || HasData(rows[0]) || FilledWidth(rows[1]) > rows[0].cells.size()) {
    return std::nullopt;
  }
  return TableFrom(std::move(rows), separator, path, [](const ListTable::Row&) { return true; });
}

size_t ImageColumn(const ListTable& table) {
  const std::vector<std::string>& titles = table.header.cells;
  Columns columns = AllColumns(table);
  Prefer(&columns, [&](size_t i) { return IsNamedLikeAnImage(table.rows[0].cells[i]); });
  Prefer(&columns, [&](size_t i) { return !IsLabelTitle(titles[i]); });
  Prefer(&columns, [&](size_t i) {
    return IsTitled(titles[i], {"path", "filepath", "imagepath"});
  });
  Prefer(&columns, [&](size_t i) { return IsTitled(titles[i], {"file", "filename", "image"}); });
  Prefer(&columns, [&](size_t i) { return !ParseNumber(table.rows[0].cells[i]); });
  return columns[0];
}

std::vector<size_t> LabelColumns(const ListTable& table) {
  const std::vector<std::string>& titles = table.header.cells;
  const size_t images = ImageColumn(table);
  Columns columns;
  for (const size_t i : AllColumns(table)) {
    if (i > images || (i < images && !IsTitled(titles[i], {"", "id", "idx", "index", "unnamed"}))) {
      columns.push_back(i);
    }
  }
  Prefer(&columns, [&](size_t i) { return IsLabelTitle(titles[i]); });
  RequireNoRivalToNumbers(table, columns);
  Prefer(&columns, [&](size_t i) { return HoldsNumbers(table, i); });
  Prefer(&columns, [&](size_t i) { return IsTitled(titles[i], {"label", "labels"}); });
  DOPPIO_REQUIRE(columns.empty() || (columns.front() < images) == (columns.back() < images),
                 "the labels may be in \"{}\" or in \"{}\". Give only their column the title "
                 "\"label\".",
                 titles[columns.front()], titles[columns.back()]);
  return columns;
}

std::optional<size_t> AnnotationColumn(const ListTable& table) {
  for (const size_t i : AllColumns(table)) {
    const std::string& cell = table.rows[0].cells[i];
    if (const size_t dot = cell.rfind('.');
        dot != std::string::npos && IsTitled(cell.substr(dot), {"xml", "json", "txt"})) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace caffe
