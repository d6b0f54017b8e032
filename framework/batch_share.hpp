// Interfaces for data-parallel training. A layer supports one by inheriting from it.
#pragma once

#include <cstdint>

namespace caffe {

// A data layer that can read one rank's shard of each global batch.
class ShardsBatches {
 public:
  virtual ~ShardsBatches() = default;
  // Call before the first Forward. Each batch is then shard number `rank` of the batch that the
  // layer would give with `ranks` times its batch size.
  virtual void SetShard(int rank, int ranks) = 0;
};

// A layer that counts the items that it has seen.
class SkipsBatches {
 public:
  virtual ~SkipsBatches() = default;
  // Advances the layer's state as `count` forward passes would, without computing them.
  virtual void SkipBatches(int64_t count) = 0;
};

}  // namespace caffe
