// Lengths that are given in passes over the data.
#pragma once

#include <cstdint>

#include "framework/net.hpp"

namespace caffe {

// The first axis of the first blob that a source of data gives.
template <typename Dtype>
int64_t BatchSizeOf(const Net<Dtype>& net);

// The iterations that read each training record once, with iter_size batches on each solver,
// rounded up; or 1, with nothing counted, if no option is in epochs. For before the net runs.
template <typename Dtype>
int64_t EpochLength(const SolverParameter& solver, const Net<Dtype>& train_net);

// The same run, with each option in epochs replaced by its twin in iterations. Where test nets are
// meant but there is no test_iter, each gets one of 0.
SolverParameter InIterations(SolverParameter solver, int64_t epoch_length);

// Clears the twin of `option`: max_epochs for max_iter, and the reverse. Most options have none.
void ClearTwinOf(const string& option, SolverParameter* solver);

// A test that reads each record of its net once. The last batch is cut to the records that are
// left, and the next test goes on from where that batch ended.
class FullTestPass {
 public:
  // Throws unless the net reads one source of a known size. For before the net runs.
  template <typename Dtype>
  explicit FullTestPass(const Net<Dtype>& net);
  // The same, with errors that advise a test_iter for `solver`.
  template <typename Dtype>
  FullTestPass(const SolverParameter& solver, const Net<Dtype>& net);

  int batches() const;
  // The size of batch number `batch`, as a share of a whole one.
  double ShareOf(int batch) const;
  // Runs a last batch whose share is below 1, and returns its loss.
  template <typename Dtype>
  Dtype ForwardRemainder(Net<Dtype>* net) const;

 private:
  int layer_;
  int64_t records_;
  int64_t batch_size_;
};

}  // namespace caffe
