#include "kernels/chain.hpp"

#include "kernels/arithmetic.hpp"

namespace caffe::kernels {

Tensor RunStep(const Context& context, const ChainStep& step, const Tensor& a, const Tensor& b) {
  switch (step.kind) {
    case ChainStep::kAdd:
      return Add(context, a, b);
    case ChainStep::kSubtract:
      return Subtract(context, a, b);
    case ChainStep::kMultiply:
      return Multiply(context, a, b);
    case ChainStep::kDivide:
      return Divide(context, a, b);
    case ChainStep::kScale:
      return Scaled(context, a, step.factor);
    case ChainStep::kMap:
      return Map(context, step.f, a);
    default:
      return MapGradient(context, step.f, a, b);
  }
}

namespace reference {
namespace {

std::vector<Tensor> RunChain(const Context& context, const Chain& chain,
                             const std::vector<Tensor>& inputs) {
  std::vector<int> readers(inputs.size() + chain.links.size());
  for (const Chain::Link& link : chain.links) {
    ++readers[link.a];
    ++readers[link.b];
  }
  for (const int result : chain.results) {
    ++readers[result];
  }
  std::vector<Tensor> registers = inputs;
  for (const Chain::Link& link : chain.links) {
    registers.push_back(RunStep(context, link.step, registers[link.a], registers[link.b]));
    for (const int operand : {link.a, link.b}) {
      if (--readers[operand] == 0) {
        registers[operand] = Tensor();
      }
    }
  }
  std::vector<Tensor> results;
  for (const int result : chain.results) {
    results.push_back(registers[result]);
  }
  return results;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(RunChain);

}  // namespace caffe::kernels
