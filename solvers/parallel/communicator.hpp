// How solvers that train together exchange numbers.
#pragma once

#include <vector>

#include "base/tensor.hpp"

namespace caffe {

// One rank's end of a group. Every rank makes the same calls in the same order, with tensors of the
// same size and type, and from one thread at a time. Tensors are plain, on the host or on the
// rank's GPU.
class Communicator {
 public:
  virtual ~Communicator() = default;

  // From 0 to size() - 1.
  virtual int rank() const = 0;
  virtual int size() const = 0;

  // Starts replacing `values`, of float or double, by their sum over the ranks, and may return at
  // once. Nothing else touches them until Wait. Every rank gets the same bits, in every run.
  virtual void StartSum(const Tensor& values) = 0;
  // Finishes all the sums that were started.
  virtual void Wait() = 0;
  // Gives `values` the elements that they have on rank 0, before it returns.
  virtual void Broadcast(const Tensor& values) = 0;

  // For a rank that has failed, at any time: no other rank is left waiting for it. Their calls
  // throw Error, unless a launcher ends them.
  virtual void Abort() = 0;
};

// Small exchanges on the host. Each also finishes the sums that were started before it.

std::vector<double> SumOverRanks(Communicator* ranks, const std::vector<double>& values);
bool OnAnyRank(Communicator* ranks, bool condition);
// Every rank's `values`, which may differ in length, by rank.
std::vector<std::vector<double>> GatherFromRanks(Communicator* ranks,
                                                 const std::vector<double>& values);

}  // namespace caffe
