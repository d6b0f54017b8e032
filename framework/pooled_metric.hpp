#pragma once

#include <vector>

namespace caffe {

// A metric that is computed from counts summed over batches, rather than as the mean of per-batch
// values. A test sums the counts over its batches and ranks. A layer opts in by inheriting this.
class PooledMetric {
 public:
  virtual ~PooledMetric() = default;

  // The counts of the last forward pass.
  virtual std::vector<double> LastCounts() const = 0;
  // The elements that top number `top` would have for a batch with these counts.
  virtual std::vector<double> TopFor(const std::vector<double>& counts, int top) const = 0;
};

}  // namespace caffe
