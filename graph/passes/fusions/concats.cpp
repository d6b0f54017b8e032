#include <algorithm>
#include <optional>

#include "graph/ops/convolution.hpp"
#include "graph/ops/shape.hpp"
#include "graph/passes/fusions/patterns.hpp"
#include "graph/passes/fusions/with_epilogue.hpp"

namespace caffe::graph {
namespace {

// Memory for other nodes to write their results to.
class AllocateOp final : public Operation {
 public:
  explicit AllocateOp(const Type& type) : type_(type) {}

  const char* name() const override { return "Allocate"; }
  Types Infer(const Values& x) const override { return {type_}; }
  Tensors Run(const Call& x) const override {
    return {x.context().Empty(type_.shape, x.narrows() ? ElementType::kBFloat16 : type_.element,
                              Layout::kChannelsLast)};
  }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  bool is_pure() const override { return false; }

 private:
  Type type_;
};

// The node that computes `part`, if it is a convolution that could be given a destination.
std::optional<Node> PlaceableWriter(const Schedule& schedule, const Graph& graph, int part) {
  if (graph.is_given(part) || HostOf<ConvOp>(graph.node(graph.producer(part))) == nullptr) {
    return std::nullopt;
  }
  Node writer = WithEpilogueOp::Of(graph.node(graph.producer(part)));
  const auto is_read_too = [&](int output) {
    return output != part && !schedule.readers[output].empty();
  };
  if (std::any_of(writer.outputs.begin(), writer.outputs.end(), is_read_too) ||
      WithEpilogueOp::InputOf(&writer, WithEpilogueOp::kAddend) != kNoValue ||
      WithEpilogueOp::InputOf(&writer, WithEpilogueOp::kDestination) != kNoValue) {
    return std::nullopt;
  }
  return writer;
}

bool WriteIntoConcat(const Schedule& schedule, int index, Graph* graph) {
  Node concat = graph->node(index);
  std::vector<Node> writers;
  for (const int part : concat.inputs) {
    std::optional<Node> writer = PlaceableWriter(schedule, *graph, part);
    if (!writer || std::count(concat.inputs.begin(), concat.inputs.end(), part) > 1) {
      return false;
    }
    writers.push_back(*std::move(writer));
  }
  graph->set_origin(writers.front().origin);
  const Value whole =
      graph->Add(std::make_shared<AllocateOp>(graph->type(concat.outputs[0])), {}).front();
  int64_t start = 0;
  for (size_t i = 0; i < writers.size(); ++i) {
    Node& writer = writers[i];
    const int part = concat.inputs[i];
    const int64_t channels = graph->type(part).shape[1];
    graph->set_origin(writer.origin);
    WithEpilogueOp::InputOf(&writer, WithEpilogueOp::kDestination) =
        Slice(whole, 1, start, channels).id();
    writer.op = writer.As<WithEpilogueOp>()->WritingToDestination();
    graph->Replace(graph->producer(part), writer);
    start += channels;
  }
  concat.op = std::make_shared<ConcatOp>(1, /*in_place=*/true);
  graph->Replace(index, std::move(concat));
  return true;
}

}  // namespace

bool WriteIntoConcats(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (const int index : schedule.order) {
    const auto* const concat = graph->node(index).As<ConcatOp>();
    changed |= concat != nullptr && concat->axis() == 1 && WriteIntoConcat(schedule, index, graph);
  }
  return changed;
}

}  // namespace caffe::graph
