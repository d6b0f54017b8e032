#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/epoch_order.hpp"
#include "data/source.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The rows of some datasets in a list of HDF5 files. Shuffling reorders the files, and the rows
// within each.
//
// One block is in memory at a time: the next rows, up to `block_bytes` of them. They are read in
// file order, so that a compressed chunk is decompressed once per block. Files that together fit in
// a block are read only once.
class Hdf5Source final : public Source {
 public:
  // Checks the shapes in every file. The rows are converted to `type`.
  Hdf5Source(const HDF5DataParameter& param, const std::string& definition,
             std::vector<std::string> datasets, ElementType type, Random stream,
             int64_t block_bytes = int64_t{64} << 20);

  Record Fetch(int64_t position) override;
  Record Peek(int64_t position) override;
  int64_t listed_records() const override { return epoch_rows_; }
  std::vector<int64_t> ShuffledCounts() override;

 private:
  struct File {
    std::string path;
    int64_t rows;
  };
  // One pass through a file.
  struct Visit {
    size_t file;
    int64_t start;  // The position of its first row.
    EpochOrder rows;
  };
  struct Block {
    std::vector<int64_t> rows;   // Ascending.
    std::vector<Tensor> values;  // For each dataset, one row for each of `rows`.
  };

  void AddFile(const std::string& path);
  void VisitFileAt(int64_t position);
  // The block that holds the `step`th row of the visit.
  Block ReadBlock(int64_t step);

  std::vector<std::string> datasets_;
  ElementType type_;
  bool shuffle_;
  Random stream_;
  std::vector<File> files_;
  std::vector<Shape> row_shapes_;
  int64_t epoch_rows_ = 0;
  int64_t block_rows_ = 0;

  std::optional<EpochOrder> file_order_;
  std::optional<Visit> visit_;
  std::map<size_t, Block> blocks_;  // By file.
};

}  // namespace caffe
