#pragma once

#include <memory>

#include "graph/ops/epilogue_host.hpp"

namespace caffe::graph {

// An operation (the host) fused with its epilogue: activation(scale * host(...) + shift + addend).
// An optional second output is that result rounded to bfloat16 or uint8.
class WithEpilogueOp final : public Operation {
 public:
  // The inputs are the host's, followed by these, which are counted from the end. Any of these may
  // be left out. The destination receives the one output that is read.
  enum Input { kDestination = 1, kAddend, kShift, kScale };

  // Wraps `host`, a node of an EpilogueHost, in an epilogue with only this activation.
  static Node Around(const Node& host, const kernels::Elementwise& activation);
  // `node` if it already has an epilogue, or else `node` wrapped in an empty one.
  static Node Of(const Node& node);
  // Makes a node of a LinearOp, with or without an epilogue, also write its result rounded. `shape`
  // is the result's. The new node has no destination, and the caller adds the second output.
  static Node AlsoRounding(Node node, const kernels::Rounding& rounding, const Shape& shape);
  static int& InputOf(Node* node, Input input) { return node->inputs.end()[-input]; }

  WithEpilogueOp(std::shared_ptr<const EpilogueHost> host, int host_inputs,
                 const kernels::Elementwise& activation)
      : host_(std::move(host)), host_inputs_(host_inputs), activation_(activation) {}

  const EpilogueHost& host() const { return *host_; }
  const kernels::Rounding& rounding() const { return rounding_; }  // Of the second output.
  // Without any rounding.
  kernels::Epilogue EpilogueOf(const Call& x) const;
  // For a node with this many inputs in all.
  std::shared_ptr<const Operation> WithHost(std::shared_ptr<const EpilogueHost> host,
                                            size_t inputs) const;
  // The same operation, for a node that has a destination.
  std::shared_ptr<const Operation> WritingToDestination() const;

  const char* name() const override { return host_->name(); }
  std::string attributes() const override;
  Types Infer(const Values& x) const override { return host_->Infer(x); }
  Tensors Run(const Call& x) const override;
  int aliased_input() const override { return writes_destination_ ? IndexOf(kDestination) : -1; }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return host_->ScratchBytes(context, x);
  }
  bool AcceptsBfloat16(int input) const override {
    const bool is_image = input == IndexOf(kAddend) || input == IndexOf(kDestination);
    return is_image ? host_->bfloat16_output() != Bfloat16Output::kNever
                    : input < host_inputs_ && host_->AcceptsBfloat16(input);
  }
  Bfloat16Output bfloat16_output() const override { return host_->bfloat16_output(); }
  bool PropagatesBfloat16(int input) const override {
    return input >= host_inputs_ || host_->PropagatesBfloat16(input);
  }
  int bfloat16_matrix_outputs() const override { return host_->bfloat16_matrix_outputs(); }
  bool bfloat16_only_on_gpu() const override { return host_->bfloat16_only_on_gpu(); }
  const Operation* PreparerOf(int input) const override { return host_->PreparerOf(input); }

 private:
  int IndexOf(Input input) const { return host_inputs_ + kScale - input; }

  std::shared_ptr<const EpilogueHost> host_;
  int host_inputs_;
  kernels::Elementwise activation_;
  bool writes_destination_ = false;
  kernels::Rounding rounding_;
  Shape narrow_shape_;
};

// The operation of `node`, or the host of its epilogue, if that is an `Op`; else null.
template <typename Op>
const Op* HostOf(const Node& node) {
  const auto* const fused = node.As<WithEpilogueOp>();
  return fused != nullptr ? dynamic_cast<const Op*>(&fused->host()) : node.As<Op>();
}

}  // namespace caffe::graph
