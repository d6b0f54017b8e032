#pragma once

#include "graph/ops/epilogue_host.hpp"
#include "kernels/convolution.hpp"

namespace caffe::graph {

// A convolution or matrix product of an input and weights, with an optional bias. Its kernel may
// take an input that is already rounded to bfloat16 or uint8, and can round its own result as it
// stores it.
class LinearOp : public EpilogueHost {
 public:
  enum Input { kFactor, kWeights, kBias };

  // As kernels::FactorType.
  virtual ElementType FactorType(const Context& context, const Shape& x, const Shape& weights,
                                 kernels::WeightKind kind) const = 0;

  const Operation* PreparerOf(int input) const final { return input == kWeights ? this : nullptr; }
};

// The weights at this input, and the bias after them.
inline kernels::Filters FiltersAt(const Call& x, int weights) {
  const Operand& operand = x.operand(weights);
  return {operand.factor(), x[weights + 1], operand.prepared, operand.steady};
}

}  // namespace caffe::graph
