#pragma once

#include <cstdint>

namespace caffe {

// One rank's shard of a sequence of records. From `origin` on, the `ranks` ranks take turns, with
// `run` consecutive records each. The default shard is the whole sequence.
struct Shard {
  // Maps a position in this shard to the position in the whole sequence.
  int64_t InWhole(int64_t position) const {
    return origin + (position / run * ranks + rank) * run + position % run;
  }
  // The position in the whole sequence once every rank has read this many records.
  int64_t ReadByAll(int64_t records) const { return origin + records * ranks; }

  int rank = 0;
  int ranks = 1;
  int64_t run = 1;
  int64_t origin = 0;
};

}  // namespace caffe
