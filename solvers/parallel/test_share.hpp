#pragma once

#include "framework/net.hpp"
#include "solvers/parallel/communicator.hpp"

namespace caffe {

// One rank's part of one test: a run of its batches, after those of the ranks before it. Rank 0
// takes them all if a layer may have to see every batch, as one that writes a file does.
//
// All ranks take the same number of turns, so that they can exchange requests between batches.
template <typename Dtype>
class TestShare {
 public:
  // Moves the net's data on to this rank's first batch. Null `ranks` is a solver on its own.
  TestShare(const Communicator* ranks, Net<Dtype>* net, int batches);

  int turns() const { return turns_; }
  // The number, within the test, of this rank's batch in turn 0.
  int first() const { return first_; }
  bool HasBatch(int turn) const { return turn < count_; }
  // After the last turn: moves the data on to where the whole test ends.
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
