#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Sums x over the axes along which `shape` broadcasts to it: the gradient of a broadcast.
Value SumTo(Value x, const Shape& shape);

// Sums x over its axes from `first_axis` on, which the result does not have.
Value SumFrom(Value x, int first_axis);

class ReduceSumOp final : public Operation {
 public:
  explicit ReduceSumOp(const Shape& shape) : shape_(shape) {}

  const char* name() const override { return "ReduceSum"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override;
  bool AcceptsBfloat16(int input) const override { return true; }

 private:
  Shape shape_;
};

}  // namespace caffe::graph
