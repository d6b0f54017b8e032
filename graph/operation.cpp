#include "graph/operation.hpp"

#include "base/check.hpp"

namespace caffe::graph {

const Operand& Call::operand(int input) const {
  static const Operand absent;
  return inputs_[input] == kNoValue ? absent : slots_[inputs_[input]];
}

Tensors Call::tensors() const {
  Tensors all;
  all.reserve(size());
  for (int input = 0; input < size(); ++input) {
    all.push_back((*this)[input]);
  }
  return all;
}

Values Operation::Gradient(const Backprop& /*node*/) const {
  Fail("the operation {} has no gradient.", name());
}

}  // namespace caffe::graph
