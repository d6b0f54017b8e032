// Any number of elementwise steps, with broadcasting, as one kernel.
#pragma once

#include <vector>

#include "kernels/elementwise.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// One step of a chain, on the operands a and b.
struct ChainStep {
  enum Kind {
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kScale,        // factor * a.
    kMap,          // f(a).
    kMapGradient,  // b f'(a), as MapGradient takes them.
  };

  Kind kind;
  Elementwise f = Elementwise();
  double factor = 1;
};

// Registers number the inputs first, and then the results of the steps.
struct Chain {
  struct Link {
    ChainStep step;
    int a;
    int b;  // Equal to `a` for a step with one operand.
  };
  std::vector<Link> links;
  std::vector<int> results;  // Registers of steps.
};

// One step, by its own kernel.
Tensor RunStep(const Context& context, const ChainStep& step, const Tensor& a, const Tensor& b);

// The chain's results, bitwise equal to RunStep's. The inputs broadcast as in NumPy, and the result
// of every step has the shape that they all broadcast to. Except in the reference back end, inputs
// may be in bfloat16, and if any is, so are the results.
extern Kernel<std::vector<Tensor>(const Context&, const Chain&, const std::vector<Tensor>& inputs)>
    RunChain;

}  // namespace kernels
}  // namespace caffe
