#pragma once

#include "framework/net.hpp"
#include "solvers/parallel/communicator.hpp"

namespace caffe {

// One rank's shard of one test: consecutive batches that follow those of the lower ranks. Rank 0
// runs all the batches if a layer may need to see every one, such as a layer that writes a file.
//
// All ranks loop for the same number of turns, with at most one batch a turn, so that they can
// exchange stop and snapshot requests between batches.
template <typename Dtype>
class TestShard {
 public:
  // Skips the net's data to this rank's first batch. `ranks` is null for a single solver.
  TestShard(const Communicator* ranks, Net<Dtype>* net, int batches);

  int turns() const { return turns_; }
  // The index, within the whole test, of this rank's first batch.
  int first() const { return first_; }
  bool HasBatch(int turn) const { return turn < count_; }
  // Call after the last turn. Skips the data to where the whole test ends.
  void Finish() const { Skip(after_); }

 private:
  void Skip(int batches) const;

  Net<Dtype>* net_;
  int turns_;
  int count_;
  int first_ = 0;
  int after_ = 0;
};

}  // namespace caffe
