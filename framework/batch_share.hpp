// What layers offer to solvers that train together. A layer declares each by inheriting it.
#pragma once

#include <cstdint>

namespace caffe {

// A source that can read its part of each batch of a larger run.
class SharesBatches {
 public:
  virtual ~SharesBatches() = default;
  // Before the first Forward. Each batch is then part `rank` of the batch that the layer would give
  // with `ranks` times its batch size.
  virtual void TakeShare(int rank, int ranks) = 0;
};

// A layer that counts the items that it has seen.
class SkipsBatches {
 public:
  virtual ~SkipsBatches() = default;
  // Moves on as that many forward passes would, without their work.
  virtual void SkipBatches(int64_t count) = 0;
};

}  // namespace caffe
