#pragma once

#include <cstdint>

#include "base/shape.hpp"
#include "base/threads.hpp"

namespace caffe::kernels::reference {

// The lines that run along one axis of a plain tensor, numbered in row-major order of the other
// axes. Element k of line i is at Start(i) + k * step.
struct Lines {
  Lines(const Shape& shape, int axis)
      : count(shape.count(0, axis) * shape.count(axis + 1)),
        length(shape[axis]),
        step(shape.count(axis + 1)) {}

  int64_t Start(int64_t line) const { return line / step * length * step + line % step; }

  // Calls body(line, Start(line)) for each line, in parallel.
  template <typename Body>
  void ForEach(Body body) const {
    ParallelFor(count, length, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        body(line, Start(line));
      }
    });
  }

  int64_t count;
  int64_t length;
  int64_t step;
};

}  // namespace caffe::kernels::reference
