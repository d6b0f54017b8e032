#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/random.hpp"
#include "data/shard.hpp"
#include "data/source.hpp"
#include "data/transformation.hpp"
#include "data/workers.hpp"

namespace caffe {

// Makes batches from a source. A batch depends only on the position that it starts at: not on the
// batches before it, nor on the number of threads. One thread at a time calls a loader.
class BatchLoader {
 public:
  struct Options {
    int64_t batch_size;
    size_t tops;
    // For the first top. All tops get its element type.
    std::shared_ptr<const Transformation> transformation;
    // The record at position p of the source is transformed with stream.ForkAt(p).
    Random stream;
    // The number of threads that decode costly records.
    int threads;
    std::shared_ptr<Allocator> allocator;
  };

  BatchLoader(std::unique_ptr<Source> source, Options options);

  // From now on, positions count only the records in this shard of the source.
  void set_shard(const Shard& shard) { shard_ = shard; }

  // The shapes of a batch, inferred from one record.
  std::vector<Shape> PeekShapes();
  // Loads the batch that starts at `position`, and advances `position` past the records read. The
  // first record sets the shapes. If records fail, the Error is the earliest one's, and names it.
  std::vector<Tensor> Load(int64_t* position);
  // The location of each item's record (see Record::place), for the last batch loaded.
  std::vector<std::string> TakePlaces() { return std::move(places_); }

 private:
  bool has_lists() const { return options_.tops > 1 && source_->GivesLists(); }
  // The shapes of the tops that have one row per item.
  std::vector<Shape> BatchShapes(const Example& example) const;
  void Store(const Example& example, int64_t position, const std::vector<Tensor>& batch,
             int64_t row);
  // Stores a record in each row from `first_row` on. Returns, for each, whether it was not skipped.
  std::vector<char> FillRows(const std::vector<Tensor>& batch, int64_t first_row,
                             int64_t first_position, int threads);

  std::unique_ptr<Source> source_;
  Options options_;
  Shard shard_;
  Workers workers_;
  std::vector<std::string> places_;
  std::mutex lists_mutex_;
  std::map<int64_t, Tensor> lists_;  // The lists of the batch being loaded, by position.
};

}  // namespace caffe
