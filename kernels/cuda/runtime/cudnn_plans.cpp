#include "kernels/cuda/runtime/cudnn_plans.hpp"

#include <algorithm>

namespace caffe::kernels::cuda {
namespace {

constexpr int64_t kMostEngines = 64;

// All that a plan depends on.
std::vector<int64_t> KeyOf(const ConvolutionPass& pass) {
  std::vector<int64_t> key = {
      pass.result, static_cast<int64_t>(pass.rounding), static_cast<int64_t>(pass.x.type()),
      pass.bias_before_relu.defined() ? AlignmentOf(pass.bias_before_relu) : 0};
  for (const Tensor* tensor : {&pass.x, &pass.weights, &pass.y}) {
    key.insert(key.end(), tensor->shape().begin(), tensor->shape().end());
    key.push_back(AlignmentOf(*tensor));
  }
  for (const Shape* sizes : {&pass.geometry.stride, &pass.geometry.pad, &pass.geometry.PadAfter(),
                             &pass.geometry.dilation}) {
    key.insert(key.end(), sizes->begin(), sizes->end());
  }
  return key;
}

// Whether the engine gives the same bits each time, and rounds no more than was asked for. A bias
// and a ReLU are not worth giving up the tensor cores for, as they can have a pass of their own.
bool Serves(const Descriptor& configuration, const ConvolutionPass& pass) {
  const Descriptor engine =
      configuration.Get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  const auto notes = engine.Get<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  const auto has = [&](cudnnBackendNumericalNote_t note) {
    return std::count(notes.begin(), notes.end(), note) > 0;
  };
  if (has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) || has(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) ||
      has(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION)) {
    return false;
  }
  const bool tensor_cores = has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  return pass.rounding == Rounding::kNone ? !tensor_cores
                                          : tensor_cores || !pass.bias_before_relu.defined();
}

// cuDNN takes two or three spatial axes, and no kernel that overhangs the padded input.
bool SuitsCudnn(const ConvolutionPass& pass) {
  const ConvolutionGeometry& geometry = pass.geometry;
  const int axes = geometry.kernel.rank();
  for (int axis = 0; axis < axes; ++axis) {
    if (geometry.Span(axis) >
        pass.x.size(2 + axis) + geometry.pad[axis] + geometry.PadAfter()[axis]) {
      return false;
    }
  }
  return (axes == 2 || axes == 3) && pass.x.type() != ElementType::kFloat64;
}

}  // namespace

bool CudnnPlans::Use(const ConvolutionPass& pass,
                     const std::function<bool(const CudnnPlan&)>& run) {
  if (!SuitsCudnn(pass)) {
    return false;
  }
  const std::vector<int64_t> key = KeyOf(pass);
  auto known = plans_.find(key);
  if (known == plans_.end()) {
    known = plans_.emplace(key, FirstPlanFrom(0, pass)).first;
  }
  std::optional<CudnnPlan>& plan = known->second;
  while (plan && !run(*plan)) {
    plan = FirstPlanFrom(plan->place + 1, pass);
  }
  return plan.has_value();
}

std::optional<CudnnPlan> CudnnPlans::FirstPlanFrom(int place, const ConvolutionPass& pass) const {
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  try {
    graph.Set(CUDNN_ATTR_OPERATIONGRAPH_OPS, OperationsOf(pass));
    name_gpu_(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, &graph);
    graph.Finalized();
  } catch (const Error&) {
    return std::nullopt;
  }
  int current = -1;
  // All that the first heuristic suggests may round to TensorFloat-32. The second takes longer.
  for (const cudnnBackendHeurMode_t mode :
       {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_B, CUDNN_HEUR_MODE_FALLBACK}) {
    if (mode == CUDNN_HEUR_MODE_FALLBACK && pass.bias_before_relu.defined()) {
      break;
    }
    for (const Descriptor& configuration : Suggestions(graph, mode)) {
      if (++current < place || !Serves(configuration, pass)) {
        continue;
      }
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.Set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      name_gpu_(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, &plan);
      if (plan.TryFinalize()) {
        const int64_t bytes =
            plan.Get<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1).at(0);
        return CudnnPlan{plan, bytes, current};
      }
    }
  }
  return std::nullopt;
}

std::vector<Descriptor> CudnnPlans::Suggestions(const Descriptor& graph,
                                                cudnnBackendHeurMode_t mode) const {
  Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristics.Set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .Set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  name_gpu_(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, &heuristics);
  if (!heuristics.TryFinalize()) {
    return {};
  }
  return heuristics.Get(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                        kMostEngines);
}

}  // namespace caffe::kernels::cuda
