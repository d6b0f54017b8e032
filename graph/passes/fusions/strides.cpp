#include <algorithm>
#include <optional>

#include "graph/ops/convolution.hpp"
#include "graph/passes/fusions/patterns.hpp"
#include "graph/passes/fusions/with_epilogue.hpp"

namespace caffe::graph {
namespace {

// Every stride-th position along each spatial axis.
class SubsampleOp final : public Operation {
 public:
  explicit SubsampleOp(const Shape& stride) : stride_(stride) {}

  const char* name() const override { return "Subsample"; }
  Types Infer(const Values& x) const override {
    Shape shape = x[0].shape();
    for (int axis = 0; axis < stride_.rank(); ++axis) {
      shape[axis + 2] = Count(shape[axis + 2], axis);
    }
    return {{shape, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    Tensor y = x[0];
    for (int axis = 0; axis < stride_.rank(); ++axis) {
      y = y.Every(axis + 2, 0, stride_[axis], Count(y.size(axis + 2), axis));
    }
    return {y};
  }
  bool is_view() const override { return true; }

 private:
  int64_t Count(int64_t size, int axis) const { return (size - 1) / stride_[axis] + 1; }

  Shape stride_;
};

// The stride with which every reader of `value`, a 1 x 1 convolution, skips some of it.
std::optional<Shape> CommonStride(const Schedule& schedule, const Graph& graph, int value) {
  std::optional<Shape> stride;
  const Ids& readers = schedule.readers[value];
  for (const int index : readers) {
    const Node& reader = graph.node(index);
    const auto* const conv = HostOf<ConvOp>(reader);
    if (conv == nullptr || reader.inputs[0] != value ||
        std::count(readers.begin(), readers.end(), index) != 1) {
      return std::nullopt;
    }
    const kernels::ConvolutionGeometry& geometry = conv->geometry();
    if (geometry.kernel.count() != 1 || geometry.stride.count() == 1 || geometry.IsPadded() ||
        stride.value_or(geometry.stride) != geometry.stride) {
      return std::nullopt;
    }
    stride = geometry.stride;
  }
  return stride;
}

Node WithStride(Node node, const Shape& stride) {
  kernels::ConvolutionGeometry geometry = HostOf<ConvOp>(node)->geometry();
  geometry.stride = stride;
  const auto conv = std::make_shared<ConvOp>(geometry);
  const auto* const fused = node.As<WithEpilogueOp>();
  node.op = fused != nullptr ? fused->WithHost(conv, node.inputs.size()) : conv;
  return node;
}

bool MoveStrideUp(const Schedule& schedule, int index, Graph* graph) {
  const auto* const conv = HostOf<ConvOp>(graph->node(index));
  if (conv == nullptr) {
    return false;
  }
  const int value = graph->node(index).outputs[0];
  const std::optional<Shape> skipped = CommonStride(schedule, *graph, value);
  if (!skipped || graph->type(value).shape.count() == 0) {
    return false;
  }
  Shape stride = conv->geometry().stride;
  for (int axis = 0; axis < stride.rank(); ++axis) {
    stride[axis] *= (*skipped)[axis];
  }
  Node writer = WithStride(graph->node(index), stride);
  graph->set_origin(writer.origin);
  const auto subsampled = [&](int whole) {
    return Apply<SubsampleOp>({graph->value(whole)}, *skipped).id();
  };
  if (writer.As<WithEpilogueOp>() != nullptr) {
    int& addend = WithEpilogueOp::InputOf(&writer, WithEpilogueOp::kAddend);
    addend = addend != kNoValue ? subsampled(addend) : addend;
  }
  const int result = subsampled(value);
  writer.outputs = {result};
  graph->Replace(index, std::move(writer));
  for (const int reader : schedule.readers[value]) {
    Node node = WithStride(graph->node(reader), Shape::Filled(stride.rank(), 1));
    node.inputs[0] = result;
    graph->Replace(reader, std::move(node));
  }
  return true;
}

}  // namespace

// Later nodes go first, so that a stride rises as far as it can.
bool MoveStridesUp(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (auto index = schedule.order.rbegin(); index != schedule.order.rend(); ++index) {
    changed |= MoveStrideUp(schedule, *index, graph);
  }
  return changed;
}

}  // namespace caffe::graph
