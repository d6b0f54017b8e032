#pragma once

#include <cstdint>

namespace caffe {

// One rank's share of a sequence of records. From `origin` on, `ranks` ranks take `run` records
// each in turn. By default it is the whole sequence.
struct Shard {
  // Where the rank's own record number `position` stands in the sequence.
  int64_t InWhole(int64_t position) const {
    return origin + (position / run * ranks + rank) * run + position % run;
  }
  // How far into the sequence all the ranks are, when each has read this many records.
  int64_t ReadByAll(int64_t records) const { return origin + records * ranks; }

  int rank = 0;
  int ranks = 1;
  int64_t run = 1;
  int64_t origin = 0;
};

}  // namespace caffe
