#pragma once

#include "graph/graph.hpp"
#include "kernels/epilogue.hpp"

namespace caffe::graph {

// An operation with one output, (N, C, ...), whose kernel can apply an epilogue before it stores
// the result: scale and shift each channel, add another value, and apply an activation.
class EpilogueHost : public Operation {
 public:
  virtual Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const = 0;

  Tensors Run(const Call& x) const final {
    kernels::Epilogue epilogue;
    epilogue.rounding = x.narrows() ? kernels::kToBfloat16 : kernels::Rounding();
    return {RunWith(x, epilogue)};
  }
};

}  // namespace caffe::graph
