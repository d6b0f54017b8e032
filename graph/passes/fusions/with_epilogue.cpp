#include "graph/passes/fusions/with_epilogue.hpp"

#include "graph/ops/elementwise.hpp"

namespace caffe::graph {

Node WithEpilogueOp::Around(const Node& host, const kernels::Elementwise& activation) {
  Node node = host;
  node.op = std::make_shared<WithEpilogueOp>(std::static_pointer_cast<const EpilogueHost>(host.op),
                                             host.inputs.size(), activation);
  node.inputs.insert(node.inputs.end(), size_t{kScale}, kNoValue);
  return node;
}

std::shared_ptr<const Operation> WithEpilogueOp::WritingToDestination() const {
  const auto copy = std::make_shared<WithEpilogueOp>(*this);
  copy->aliased_input_ = IndexOf(kDestination);
  return copy;
}

std::string WithEpilogueOp::attributes() const {
  const std::string own = host_->attributes();
  return own + (own.empty() ? "" : " ") + "epilogue=" + NameOf(activation_);
}

Tensors WithEpilogueOp::Run(const Call& x) const {
  const auto plain = [&](Input input) {
    const Tensor& numbers = x[IndexOf(input)];
    return numbers.defined() ? x.context().Plain(numbers) : numbers;
  };
  return {host_->RunWith(x, {{plain(kScale), plain(kShift)},
                             activation_,
                             x[IndexOf(kAddend)],
                             x[IndexOf(kDestination)]})};
}

}  // namespace caffe::graph
