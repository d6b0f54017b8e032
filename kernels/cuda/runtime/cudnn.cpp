// Choosing one of cuDNN's engines for each convolution, and running it.
#include <algorithm>
#include <map>
#include <optional>

#include "kernels/cuda/runtime/convolution_library.hpp"
#include "kernels/cuda/runtime/cudnn_graph.hpp"
#include "kernels/cuda/runtime/status.hpp"

namespace caffe::kernels::cuda {
namespace {

constexpr int64_t kMostEngines = 64;
constexpr int64_t kMostWorkspace = int64_t{1} << 30;
constexpr size_t kMostPlans = 4096;

struct CudnnPlan {
  Descriptor descriptor;
  int64_t workspace_bytes;
};

// All that a plan depends on.
std::vector<int64_t> KeyOf(const ConvolutionPass& pass) {
  std::vector<int64_t> key = {pass.result, static_cast<int64_t>(pass.rounding),
                              static_cast<int64_t>(pass.x.type())};
  for (const Tensor* tensor : {&pass.x, &pass.weights, &pass.y}) {
    key.insert(key.end(), tensor->shape().begin(), tensor->shape().end());
    key.push_back(AlignmentOf(*tensor));
  }
  for (const Shape* sizes : {&pass.geometry.stride, &pass.geometry.pad, &pass.geometry.dilation}) {
    key.insert(key.end(), sizes->begin(), sizes->end());
  }
  return key;
}

// Whether the engine gives the same bits each time, and rounds no more than was asked for.
bool IsExactEnough(const Descriptor& configuration, Rounding rounding) {
  const Descriptor engine =
      configuration.Get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  const auto notes = engine.Get<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  return std::none_of(notes.begin(), notes.end(), [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && rounding == Rounding::kNone);
  });
}

// cuDNN takes two or three spatial axes, and no kernel that overhangs the padded input.
bool SuitsCudnn(const ConvolutionPass& pass) {
  const ConvolutionGeometry& geometry = pass.geometry;
  const int axes = geometry.kernel.rank();
  for (int axis = 0; axis < axes; ++axis) {
    if (geometry.Span(axis) > pass.x.size(2 + axis) + 2 * geometry.pad[axis]) {
      return false;
    }
  }
  return (axes == 2 || axes == 3) && pass.x.type() != ElementType::kFloat64;
}

class Cudnn : public ConvolutionLibrary {
 public:
  explicit Cudnn(cudaStream_t stream) {
    DOPPIO_CUDA(cudnnCreate, &handle_);
    DOPPIO_CUDA(cudnnSetStream, handle_, stream);
  }

  bool Convolve(const ConvolutionPass& pass) override {
    if (!SuitsCudnn(pass)) {
      return false;
    }
    const std::optional<CudnnPlan>& plan = CachedPlan(pass);
    if (!plan) {
      return false;
    }
    const Tensor workspace = Tensor::Empty({plan->workspace_bytes}, ElementType::kUint8,
                                           Layout::kPlain, pass.x.device()->allocator());
    const Descriptor addresses =
        Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
            .Set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, Shape{kCudnnX, kCudnnWeights, kCudnnY})
            .Set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                 std::vector{pass.x.raw_data(), pass.weights.raw_data(), pass.y.raw_data()})
            .Set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.raw_data())
            .Finalized();
    DOPPIO_CUDA(cudnnBackendExecute, handle_, plan->descriptor.get(), addresses.get());
    return true;
  }

 private:
  const std::optional<CudnnPlan>& CachedPlan(const ConvolutionPass& pass) {
    const std::vector<int64_t> key = KeyOf(pass);
    if (const auto known = plans_.find(key); known != plans_.end()) {
      return known->second;
    }
    if (plans_.size() >= kMostPlans) {
      pass.x.device()->Wait();  // Queued work may still use them.
      plans_.clear();
    }
    return plans_[key] = NewPlan(pass);
  }

  // The first engine that will do, in the order of cuDNN's heuristics. Nothing is timed, so a
  // seed fixes every bit.
  std::optional<CudnnPlan> NewPlan(const ConvolutionPass& pass) const {
    Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    try {
      graph.Set(CUDNN_ATTR_OPERATIONGRAPH_OPS, OperationOf(pass))
          .Set(kGraphHandle, CUDNN_TYPE_HANDLE, handle_)
          .Finalized();
    } catch (const Error&) {
      return std::nullopt;
    }
    for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
      Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
      heuristics.Set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
          .Set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
      if (!heuristics.TryFinalize()) {
        continue;
      }
      for (const Descriptor& configuration : heuristics.Get(
               CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, kMostEngines)) {
        if (auto plan = IsExactEnough(configuration, pass.rounding) ? PlanOf(configuration)
                                                                    : std::nullopt) {
          return plan;
        }
      }
    }
    return std::nullopt;
  }

  std::optional<CudnnPlan> PlanOf(const Descriptor& configuration) const {
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.Set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
        .Set(kPlanHandle, CUDNN_TYPE_HANDLE, handle_);
    if (!plan.TryFinalize()) {
      return std::nullopt;
    }
    const int64_t bytes =
        plan.Get<int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1).at(0);
    return bytes <= kMostWorkspace ? std::optional(CudnnPlan{plan, bytes}) : std::nullopt;
  }

  // Late versions of cuDNN 9 deprecate these, but the early ones need them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  static constexpr auto kGraphHandle = CUDNN_ATTR_OPERATIONGRAPH_HANDLE;
  static constexpr auto kPlanHandle = CUDNN_ATTR_EXECUTION_PLAN_HANDLE;
#pragma GCC diagnostic pop

  cudnnHandle_t handle_ = nullptr;
  std::map<std::vector<int64_t>, std::optional<CudnnPlan>> plans_;
};

const bool kCudnnIsLinked = [] {
  ConvolutionLibrary::open = [](cudaStream_t stream) -> std::unique_ptr<ConvolutionLibrary> {
    return std::make_unique<Cudnn>(stream);
  };
  return true;
}();

}  // namespace
}  // namespace caffe::kernels::cuda
