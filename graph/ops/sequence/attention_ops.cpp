#include "graph/ops/sequence/attention_ops.hpp"

#include "base/check.hpp"
#include "graph/ops/random.hpp"
#include "graph/ops/reduction.hpp"

namespace caffe::graph {

std::string AttentionOpBase::attributes() const {
  const double ratio = settings_.dropout_ratio;
  return fmt::format("scale={:g}{}{}", settings_.scale, settings_.causal ? " is_causal=1" : "",
                     ratio > 0 ? fmt::format(" dropout={:g}", ratio) : "");
}

kernels::AttentionInputs AttentionOpBase::InputsOf(const Call& x) const {
  const Random stream = x[kRandomKey].defined() ? StreamOf(x[kRandomKey]) : Random(0);
  return {x[kQueries], x[kKeys], x[kValues], x[kMask], settings_, stream, x.narrows()};
}

Types AttentionOp::Infer(const Values& x) const {
  const Shape queries = x[kQueries].shape();
  return {{queries.With(3, x[kValues].size(3)), x[kQueries].element()},
          {queries.With(3, 2), ElementType::kFloat32}};
}

Tensors AttentionOp::Run(const Call& x) const {
  kernels::AttentionInputs inputs = InputsOf(x);
  if (x.wants(1)) {
    inputs.statistics = x.context().Empty(x[kQueries].shape().With(3, 2), ElementType::kFloat32);
  }
  return {kernels::Attend(x.context(), inputs), inputs.statistics};
}

Values AttentionOp::Gradient(const Backprop& node) const {
  Values inputs = node.x;
  inputs.insert(inputs.end(), {node.dy[0], Value(), Value()});
  Values gradients = ApplyAll<AttentionGradientOp>(inputs, settings());
  const Value mask = node.x[kMask];
  gradients[kMask] = mask.defined() ? SumTo(gradients[kMask], mask.shape()) : Value();
  return gradients;
}

size_t AttentionOp::ScratchBytes(const Context& context, const Types& x) const {
  return kernels::AttendScratchBytes(context, x[kQueries].shape, x[kValues].shape,
                                     x[kQueries].element, /*gradient=*/false);
}

Types AttentionGradientOp::Infer(const Values& x) const {
  const Type scores = {x[kQueries].shape().With(3, x[kKeys].size(2)), x[kQueries].element()};
  return {x[kQueries].type(), x[kKeys].type(), x[kValues].type(), scores};
}

Tensors AttentionGradientOp::Run(const Call& x) const {
  kernels::AttentionInputs inputs = InputsOf(x);
  inputs.result = x[kResult];
  inputs.statistics = x[kStatistics];
  const kernels::AttentionGradients gradients =
      kernels::AttendGradient(x.context(), inputs, x[kResultGradient], x.wants(kMask));
  return {gradients.queries, gradients.keys, gradients.values, gradients.scores};
}

size_t AttentionGradientOp::ScratchBytes(const Context& context, const Types& x) const {
  return kernels::AttendScratchBytes(context, x[kQueries].shape, x[kValues].shape,
                                     x[kQueries].element, /*gradient=*/true);
}

}  // namespace caffe::graph
