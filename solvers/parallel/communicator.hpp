// Collective operations (all-reduce, broadcast) for data-parallel training.
#pragma once

#include <vector>

#include "base/tensor.hpp"

namespace caffe {

// One rank's handle on a group of ranks. Every rank makes the same calls in the same order, with
// tensors of the same size and type, and from one thread at a time. Tensors have the plain layout,
// and are on the host or on the rank's GPU.
class Communicator {
 public:
  virtual ~Communicator() = default;

  // From 0 to size() - 1.
  virtual int rank() const = 0;
  virtual int size() const = 0;

  // Starts an in-place all-reduce sum of `values` (float or double), and may return before it ends.
  // Do not access `values` until Wait. The result is bit-identical on every rank and in every run.
  virtual void StartSum(const Tensor& values) = 0;
  // Blocks until all the started sums have finished.
  virtual void Wait() = 0;
  // Overwrites `values` with those of rank 0. Blocks until that is done.
  virtual void Broadcast(const Tensor& values) = 0;

  // A rank that has failed calls this, at any time, so that no other rank waits for it forever. The
  // other ranks' calls then throw Error, unless a launcher terminates them.
  virtual void Abort() = 0;
};

// Collectives for a few numbers on the host. Each also waits for the sums started before it.

std::vector<double> SumOverRanks(Communicator* ranks, const std::vector<double>& values);
bool OnAnyRank(Communicator* ranks, bool condition);
// All-gather: returns every rank's `values`, indexed by rank. Their lengths may differ.
std::vector<std::vector<double>> GatherFromRanks(Communicator* ranks,
                                                 const std::vector<double>& values);

}  // namespace caffe
