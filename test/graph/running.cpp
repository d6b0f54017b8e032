#include "test/graph/running.hpp"

#include "graph/passes/fold.hpp"
#include "graph/passes/fuse.hpp"
#include "kernels/sampling.hpp"

namespace caffe::graph {

const Context& TunedContext() {
  static const Context tuned = {Backend::kCpu, HeapAllocator()};
  return tuned;
}

Tensor UniformTensor(const Type& type, uint64_t seed, double low, double high) {
  return kernels::SampleUniform(ReferenceContext(), type.shape, ElementType::kFloat32, low, high,
                                Random(seed).Fork())
      .To(type.element);
}

Feed RandomFeed(const Graph& graph, Layout layout) {
  Feed feed;
  for (int value = 0; value < graph.value_count(); ++value) {
    if (graph.is_given(value)) {
      const Type& type = graph.type(value);
      feed[value].tensor =
          UniformTensor(type, value, type.shape.rank() > 1 ? -1 : 0.25).Clone(layout);
    }
  }
  return feed;
}

void MakeSteady(const kernels::Rounding& input, Operand* weights) {
  weights->steady = true;
  if (input.narrows()) {
    weights->prepared = std::make_shared<kernels::QuantizedWeights>(
        weights->tensor.Quantize(ElementType::kInt8, {{1.0F / 127}, {}, 0}),
        Quantization{{input.scale}, {input.zero_point}, 0});
  }
}

void AddOutputs(const Values& values) {
  int port = 0;
  for (const Value value : values) {
    value.graph().AddOutput(port++, {value});
  }
}

Tensors RunProgram(Program* program, const Context& context, const Feed& feed) {
  std::vector<Operand> operands;
  for (const Program::Input& input : program->inputs()) {
    operands.push_back(feed.at(input.value));
  }
  Tensors results;
  const auto deliver = [&](int port, const Call& values) {
    results.resize(std::max<size_t>(results.size(), port + 1));
    results[port] = values[0];
  };
  program->Run(context, std::move(operands), deliver, [](int /*step*/) {});
  return results;
}

Tensors RunGraph(const Graph& graph, const Context& context, const Feed& feed) {
  Program program(graph, Folded::kNothing);
  return RunProgram(&program, context, feed);
}

Graph Fused(Graph graph) {
  FoldIdentities(&graph);
  Fuse(&graph);
  return graph;
}

std::vector<std::string> StepNames(const Graph& graph) {
  const Program program(graph, Folded::kNothing);
  std::vector<std::string> names;
  for (const Program::Step& step : program.steps()) {
    if (step.port < 0 && !step.op->is_view()) {
      const std::string attributes = step.op->attributes();
      names.push_back(step.op->name() + (attributes.empty() ? "" : " " + attributes));
    }
  }
  return names;
}

}  // namespace caffe::graph
