#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "base/function_ref.hpp"
#include "base/tensor.hpp"

namespace caffe {

// Iterates over up to three tensors of one shape together, in the memory order of the first. The
// body is called for runs of evenly spaced elements, as long as the strides allow.
class StridedLoop {
 public:
  // One entry for each tensor, in elements.
  using Offsets = std::array<int64_t, 3>;
  using Body = FunctionRef<void(const Offsets& start, int64_t length)>;

  struct Axis {
    int64_t size;
    Offsets strides;
  };

  StridedLoop(std::initializer_list<const Tensor*> tensors);

  // The axes that are left after merging, innermost first. There is at least one.
  int rank() const { return rank_; }
  const Axis& axis(int index) const { return axes_[index]; }
  // Each tensor's stride within a run.
  const Offsets& steps() const { return axes_[0].strides; }

  void Run(Body body) const { RunRange(0, count_, body); }
  // Different runs must write to different elements.
  void RunInParallel(Body body) const;

 private:
  void RunRange(int64_t begin, int64_t end, Body body) const;

  std::array<Axis, kMaxBlobAxes> axes_;
  int rank_ = 0;
  int64_t count_;
};

}  // namespace caffe
