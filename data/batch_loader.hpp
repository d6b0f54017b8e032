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
    // How many decode costly records at once.
    int threads;
    std::shared_ptr<Allocator> allocator;
  };

  BatchLoader(std::unique_ptr<Source> source, Options options);

  // From now on, positions count only the records of this share of the source.
  void set_shard(const Shard& shard) { shard_ = shard; }

  // The shapes of a batch, judging by one record.
  std::vector<Shape> PeekShapes();
  // The batch that starts at `position`, which moves past the records that were read. The first
  // record sets the shapes. An Error is that of the earliest record at fault, and names it.
  std::vector<Tensor> Load(int64_t* position);
  // The place of each item's record, in the batch that was loaded last.
  std::vector<std::string> TakePlaces() { return std::move(places_); }

 private:
  bool has_lists() const { return options_.tops > 1 && source_->GivesLists(); }
  // Of the tops that have a row for each item.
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
  std::map<int64_t, Tensor> lists_;  // Of the batch that is being made, by position.
};

}  // namespace caffe
