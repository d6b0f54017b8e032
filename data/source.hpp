#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/tensor.hpp"

namespace caffe {

// What one record gives to each top, in any type and layout. Empty for a record to skip.
using Example = std::vector<Tensor>;

// A record that has been found, and perhaps not yet decoded.
struct Record {
  // For errors: "train.txt:41".
  std::string place;
  // May be called from any thread, concurrently with anything else, while the source exists.
  std::function<Example()> decode;
  // Whether decoding takes long enough to be worth more threads.
  bool costly = false;
};

// An endless sequence of records: one epoch after another. One thread at a time calls a source.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // The result depends on `position` alone. It is quickest when positions ascend.
  virtual Record Fetch(int64_t position) = 0;
  // A record with the right shapes, whose values may be arbitrary if that is cheaper than Fetch.
  virtual Record Peek(int64_t position) { return Fetch(position); }
  // The number of records in an epoch, if known since the source was opened; else 0. Thread-safe.
  virtual int64_t listed_records() const { return 0; }
  // The same, or the count that a database stores. Use it only to compare sources, not for reading.
  virtual int64_t stated_records() const { return listed_records(); }
  // The number of records in an epoch; 0 if there are none. This may read them all.
  virtual int64_t CountRecords() { return listed_records(); }
  // The record count of each part that is shuffled, such as a file; empty without shuffling.
  // Sources of the same class give the same order for the same counts and the same random stream.
  virtual std::vector<int64_t> ShuffledCounts() { return {}; }
  // Whether the source resizes its images, as far as the first few show.
  virtual bool ResizesRecords() const { return false; }
  // Whether a few sampled records are 16-bit images whose values are all lost in reading 8 bits.
  virtual bool LosesAllValues() const { return false; }
  // Whether an example's second tensor is a variable-length list, (rows, width). The batch is then
  // (1, 1, all rows, 1 + width), with each row prefixed by its item's index. If all the lists are
  // empty, the batch has one row of -1s.
  virtual bool GivesLists() const { return false; }
};

}  // namespace caffe
