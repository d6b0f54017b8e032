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

Node WithEpilogueOp::Of(const Node& node) {
  return node.As<WithEpilogueOp>() != nullptr ? node : Around(node, kernels::Elementwise());
}

Node WithEpilogueOp::AlsoRounding(Node node, const kernels::Rounding& rounding,
                                  const Shape& shape) {
  node = Of(node);
  const auto copy = std::make_shared<WithEpilogueOp>(*node.As<WithEpilogueOp>());
  copy->rounding_ = rounding;
  copy->narrow_shape_ = shape;
  copy->writes_destination_ = false;
  node.op = copy;
  InputOf(&node, kDestination) = kNoValue;
  return node;
}

std::shared_ptr<const Operation> WithEpilogueOp::WithHost(std::shared_ptr<const EpilogueHost> host,
                                                          size_t inputs) const {
  const auto copy = std::make_shared<WithEpilogueOp>(*this);
  copy->host_ = std::move(host);
  copy->host_inputs_ = static_cast<int>(inputs) - kScale;
  return copy;
}

std::shared_ptr<const Operation> WithEpilogueOp::WritingToDestination() const {
  const auto copy = std::make_shared<WithEpilogueOp>(*this);
  copy->writes_destination_ = true;
  return copy;
}

std::string WithEpilogueOp::attributes() const {
  const std::string own = host_->attributes();
  return own + (own.empty() ? "" : " ") + "epilogue=" + NameOf(activation_) +
         (rounding_.narrows() ? std::string(" to=") + NameOf(rounding_.type) : "");
}

kernels::Epilogue WithEpilogueOp::EpilogueOf(const Call& x) const {
  const auto plain = [&](Input input) {
    const Tensor& numbers = x[IndexOf(input)];
    return numbers.defined() ? x.context().Plain(numbers) : numbers;
  };
  return {
      {plain(kScale), plain(kShift)}, activation_, x[IndexOf(kAddend)], x[IndexOf(kDestination)]};
}

Tensors WithEpilogueOp::Run(const Call& x) const {
  kernels::Epilogue epilogue = EpilogueOf(x);
  if (!rounding_.narrows() || !x.wants(1)) {
    epilogue.rounding = x.narrows() ? kernels::kToBfloat16 : kernels::Rounding();
    return {host_->RunWith(x, epilogue)};
  }
  epilogue.rounding = rounding_;
  if (!x.wants(0)) {
    return {Tensor(), host_->RunWith(x, epilogue)};
  }
  epilogue.rounded_copy = x.context().Empty(narrow_shape_, rounding_.type, Layout::kChannelsLast);
  return {host_->RunWith(x, epilogue), epilogue.rounded_copy};
}

}  // namespace caffe::graph
