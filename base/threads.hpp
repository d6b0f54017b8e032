// Parallel loops.
#pragma once

#include <cstdint>

#include "base/function_ref.hpp"

namespace caffe {

// The number of compute threads: OMP_NUM_THREADS if set, else the cores that the affinity mask and
// the container's CPU quota allow. The count is 1 inside a parallel loop, and in a program's own
// OpenMP team.
int ThreadCount();
void SetThreadCount(int count);

// While a SerialScope exists, parallel loops started by its thread run on that thread alone. Meant
// for threads that run alongside the compute pool, such as data loaders.
class SerialScope {
 public:
  SerialScope();
  SerialScope(const SerialScope&) = delete;
  SerialScope& operator=(const SerialScope&) = delete;
  ~SerialScope();

 private:
  bool was_serial_;
};

// How many threads are worth waking for `items` items of about `cost` simple operations each.
int PartCount(int64_t items, int64_t cost);

// Splits [0, items) evenly into `parts` ranges, and calls body(part, begin, end) on them in
// parallel. The ranges depend only on the arguments, so sums over them are bitwise reproducible.
// Rethrows what a body throws. One thread may run several parts, so no part may wait for another.
void ParallelParts(int parts, int64_t items, FunctionRef<void(int, int64_t, int64_t)> body);

// Calls body(begin, end) on PartCount(items, cost) ranges.
void ParallelFor(int64_t items, int64_t cost, FunctionRef<void(int64_t, int64_t)> body);

}  // namespace caffe
