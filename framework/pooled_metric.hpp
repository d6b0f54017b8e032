#pragma once

#include <vector>

namespace caffe {

// A metric whose value for several batches is not the mean of theirs, but follows from counts that
// add up. A test sums those, over its batches and its ranks. A layer declares it by inheriting it.
class PooledMetric {
 public:
  virtual ~PooledMetric() = default;

  // Of the last forward pass.
  virtual std::vector<double> LastCounts() const = 0;
  // The elements that top number `top` would have for a batch with these counts.
  virtual std::vector<double> TopFor(const std::vector<double>& counts, int top) const = 0;
};

}  // namespace caffe
