#include "data/hdf5_source.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/check.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/hdf5.hpp"
#include "io/text/lists.hpp"

namespace caffe {
namespace {

// Fills `values` with the ascending `rows`, reading neighbours together.
void ReadRuns(const Hdf5Dataset& dataset, const std::vector<int64_t>& rows, const Tensor& values) {
  for (size_t first = 0, end = 1; first < rows.size(); first = end++) {
    while (end < rows.size() && rows[end] == rows[end - 1] + 1) {
      ++end;
    }
    dataset.ReadRows(rows[first], values.Slice(0, first, end - first));
  }
}

}  // namespace

Hdf5Source::Hdf5Source(const HDF5DataParameter& param, const std::string& definition,
                       std::vector<std::string> datasets, ElementType type, Random stream,
                       int64_t block_bytes)
    : datasets_(std::move(datasets)), type_(type), shuffle_(param.shuffle()), stream_(stream) {
  const ListOrigin origin = {FindFile(param.source(), definition), "", definition};
  DOPPIO_REQUIRE(
      !std::filesystem::is_regular_file(origin.list) || KindOfFile(origin.list) != FileKind::kHdf5,
      "{}: this is an HDF5 file, but `source` is a text file that lists them, one on each line.",
      origin.list);
  for (const std::string& path : ReadPathList(origin.list)) {
    At(origin.list, [&] { AddFile(FindListedFile(path, origin)); });
  }
  DOPPIO_REQUIRE(epoch_rows_ > 0, "{}: the files have no rows.", origin.list);
  file_order_.emplace(files_.size(), shuffle_, stream_.Fork());
  int64_t row_bytes = sizeof(int64_t);
  for (const Shape& shape : row_shapes_) {
    row_bytes += shape.count() * SizeOf(type);
  }
  block_rows_ = std::max<int64_t>(1, block_bytes / row_bytes);
}

void Hdf5Source::AddFile(const std::string& path) {
  const Hdf5Reader reader(path);
  int64_t rows = 0;
  for (size_t i = 0; i < datasets_.size(); ++i) {
    const Shape shape = reader.Dataset(datasets_[i]).shape();
    At(fmt::format("{}: dataset \"{}\"", path, datasets_[i]), [&] {
      DOPPIO_REQUIRE(shape.rank() > 0 && shape.count(1) > 0,
                     "it is {}. Give it a row of values for each item.", shape);
      rows = i == 0 ? shape[0] : rows;
      DOPPIO_REQUIRE(shape[0] == rows,
                     "it has {} rows, but \"{}\" has {}. The first axis counts the items.",
                     shape[0], datasets_[0], rows);
      if (files_.empty()) {
        row_shapes_.push_back(shape.Sub(1));
      }
      DOPPIO_REQUIRE(shape.count(1) == row_shapes_[i].count(),
                     "its rows are {}, but those in {} are {}.", shape.Sub(1), files_[0].path,
                     row_shapes_[i]);
    });
  }
  files_.push_back({path, rows});
  epoch_rows_ += rows;
}

Record Hdf5Source::Fetch(int64_t position) {
  if (!visit_ || position < visit_->start ||
      position - visit_->start >= files_[visit_->file].rows) {
    VisitFileAt(position);
  }
  const int64_t step = position - visit_->start;
  const int64_t row = visit_->rows.ItemAt(step);
  const std::vector<int64_t>& held = blocks_[visit_->file].rows;
  if (!std::binary_search(held.begin(), held.end(), row)) {
    if (epoch_rows_ > block_rows_) {
      blocks_.clear();
    }
    blocks_[visit_->file] = ReadBlock(step);
  }
  const Block& block = blocks_[visit_->file];
  const auto index =
      std::lower_bound(block.rows.begin(), block.rows.end(), row) - block.rows.begin();
  Example example;
  example.reserve(datasets_.size());
  for (size_t i = 0; i < datasets_.size(); ++i) {
    example.push_back(block.values[i].Slice(0, index, 1).Reshape(row_shapes_[i]));
  }
  return {fmt::format("{}: row {}", files_[visit_->file].path, row),
          [example = std::move(example)] { return example; }};
}

Record Hdf5Source::Peek(int64_t position) {
  Example example;
  for (const Shape& shape : row_shapes_) {
    example.push_back(Tensor::Full({}, type_, 0).Broadcast(shape));
  }
  return {files_[0].path, [example] { return example; }};
}

std::vector<int64_t> Hdf5Source::ShuffledCounts() {
  std::vector<int64_t> counts;
  for (size_t i = 0; shuffle_ && i < files_.size(); ++i) {
    counts.push_back(files_[i].rows);
  }
  return counts;
}

void Hdf5Source::VisitFileAt(int64_t position) {
  const int64_t epoch = position / epoch_rows_;
  int64_t start = epoch * epoch_rows_;
  for (int64_t turn = epoch * files_.size();; ++turn) {
    const size_t file = file_order_->ItemAt(turn);
    const int64_t rows = files_[file].rows;
    if (position < start + rows) {
      visit_ = {file, start, EpochOrder(rows, shuffle_, stream_.ForkAt(turn))};
      return;
    }
    start += rows;
  }
}

Hdf5Source::Block Hdf5Source::ReadBlock(int64_t step) {
  const File& file = files_[visit_->file];
  Block block;
  const int64_t first = step - step % block_rows_;
  for (int64_t i = first; i < std::min(first + block_rows_, file.rows); ++i) {
    block.rows.push_back(visit_->rows.ItemAt(i));
  }
  std::sort(block.rows.begin(), block.rows.end());
  const Hdf5Reader reader(file.path);
  for (size_t i = 0; i < datasets_.size(); ++i) {
    const Shape shape = Shape{static_cast<int64_t>(block.rows.size())}.Append(row_shapes_[i]);
    block.values.push_back(Tensor::Empty(shape, type_));
    const Hdf5Dataset dataset = reader.Dataset(datasets_[i]);
    DOPPIO_REQUIRE(dataset.shape().rank() > 0 && dataset.shape()[0] >= file.rows,
                   "{}: \"{}\" had {} rows when the net was built, and is now {}.", file.path,
                   datasets_[i], file.rows, dataset.shape());
    ReadRuns(dataset, block.rows, block.values.back());
  }
  return block;
}

}  // namespace caffe
