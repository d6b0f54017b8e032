// Solver options that are given in epochs instead of iterations.
#pragma once

#include <cstdint>

#include "framework/net.hpp"

namespace caffe {

// The size of axis 0 of the first blob that a data layer outputs.
template <typename Dtype>
int64_t BatchSizeOf(const Net<Dtype>& net);

// The iterations in one epoch, rounded up, with iter_size batches per iteration on each solver. If
// no option is in epochs, returns 1 without counting the records. Call it before the net runs.
template <typename Dtype>
int64_t EpochLength(const SolverParameter& solver, const Net<Dtype>& train_net);

// Returns `solver` with each option in epochs replaced by its equivalent in iterations. If the
// options imply test nets but give no test_iter, each test net gets a test_iter of 0.
SolverParameter InIterations(SolverParameter solver, int64_t epoch_length);

// Clears the option that gives the same setting in the other unit: max_epochs for max_iter, and the
// reverse. Most options have no such counterpart.
void ClearEpochCounterpart(const string& option, SolverParameter* solver);

// A test that reads each of the net's records once. The last batch is truncated to the remaining
// records, and the next test continues from where that batch ended.
class FullTestPass {
 public:
  // Throws unless the net reads one data source of known size. Construct it before the net runs.
  template <typename Dtype>
  explicit FullTestPass(const Net<Dtype>& net);
  // The same, but errors suggest setting test_iter in `solver`.
  template <typename Dtype>
  FullTestPass(const SolverParameter& solver, const Net<Dtype>& net);

  int batches() const;
  // The size of batch number `batch`, as a fraction of a full batch.
  double ShareOf(int batch) const;
  // Runs the last batch when it is a partial one, and returns its loss.
  template <typename Dtype>
  Dtype ForwardRemainder(Net<Dtype>* net) const;

 private:
  int layer_;
  int64_t records_;
  int64_t batch_size_;
};

}  // namespace caffe
