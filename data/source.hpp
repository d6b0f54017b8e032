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
  // Any thread may call it, at the same time as anything else, while the source lives.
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
  // A record whose shapes are all that matter, if there is a cheaper way to one.
  virtual Record Peek(int64_t position) { return Fetch(position); }
  // The records in an epoch, if opening the source has told that; or else 0. For any thread.
  virtual int64_t listed_records() const { return 0; }
  // The same, or what a database says of itself: to compare sources by, not to read by.
  virtual int64_t stated_records() const { return listed_records(); }
  // The records in an epoch; 0 if it has none. This may read them all.
  virtual int64_t CountRecords() { return listed_records(); }
  // The records of each part that is shuffled, such as a file; nothing if the order is the stored
  // one. Sources of one class give the same order for the same counts and the same stream.
  virtual std::vector<int64_t> ShuffledCounts() { return {}; }
  // Whether it gives images at another size than they are stored in, judging by the first few.
  virtual bool ResizesRecords() const { return false; }
  // Whether a few sampled records are 16-bit images whose values are all lost in reading 8 bits.
  virtual bool LosesAllValues() const { return false; }
  // Whether an example's second tensor is a list, (rows, width), whose length varies. A batch then
  // has (1, 1, all rows, 1 + width), each row after its item's index; or one row of -1s for none.
  virtual bool GivesLists() const { return false; }
};

}  // namespace caffe
