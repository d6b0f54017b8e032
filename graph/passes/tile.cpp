#include "graph/passes/tile.hpp"

#include <algorithm>

#include "graph/ops/convolution.hpp"
#include "graph/ops/vision/pooling.hpp"
#include "graph/passes/fusions/with_epilogue.hpp"
#include "graph/passes/schedule.hpp"
#include "kernels/tiled.hpp"

namespace caffe::graph {
namespace {

// The convolution that a joined node starts with. The node's first inputs are its inputs.
class FirstConvolution {
 public:
  FirstConvolution(const Node& node, const Shape& result)
      : op_(std::static_pointer_cast<const WithEpilogueOp>(node.op)),
        geometry_(HostOf<ConvOp>(node)->geometry()),
        inputs_(static_cast<int>(node.inputs.size())),
        result_(result) {}

  const WithEpilogueOp& op() const { return *op_; }
  int inputs() const { return inputs_; }
  const Shape& result() const { return result_; }

  kernels::ConvolutionStep Step(const Call& x) const {
    return {geometry_, FiltersAt(x, LinearOp::kWeights), op_->EpilogueOf(x)};
  }
  bool AcceptsBfloat16(int input) const { return input == LinearOp::kFactor; }
  size_t ScratchBytes(const Context& context, const Types& x,
                      const kernels::PoolingGeometry& windows) const {
    return op_->ScratchBytes(context, x) + kernels::TileBytes(context, result_, windows);
  }

 private:
  std::shared_ptr<const WithEpilogueOp> op_;
  kernels::ConvolutionGeometry geometry_;
  int inputs_;
  Shape result_;
};

// The first convolution's inputs, and then the second's weights and bias.
class ConvConvOp final : public EpilogueHost {
 public:
  ConvConvOp(const FirstConvolution& first, const ConvOp& second, const Type& result)
      : first_(first), second_(second), result_(result) {}

  const char* name() const override { return "ConvConv"; }
  std::string attributes() const override {
    return first_.op().attributes() + " then " + second_.attributes();
  }
  Types Infer(const Values& x) const override { return {result_}; }
  Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const override {
    return kernels::ConvolveTwice(x.context(), x[0], first_.Step(x),
                                  {second_.geometry(), FiltersAt(x, first_.inputs()), epilogue});
  }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return first_.ScratchBytes(context, x, WindowsOf(second_.geometry(), first_.result()));
  }
  bool AcceptsBfloat16(int input) const override { return first_.AcceptsBfloat16(input); }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  const Operation* PreparerOf(int input) const override {
    return input == first_.inputs() ? &second_ : first_.op().PreparerOf(input);
  }

 private:
  FirstConvolution first_;
  ConvOp second_;
  Type result_;
};

class ConvMaxPoolOp final : public Operation {
 public:
  ConvMaxPoolOp(const FirstConvolution& first, const kernels::PoolingGeometry& windows,
                const kernels::Rounding& rounding, const Type& result)
      : first_(first), windows_(windows), rounding_(rounding), result_(result) {}

  const char* name() const override { return "ConvMaxPool"; }
  std::string attributes() const override { return first_.op().attributes(); }
  Types Infer(const Values& x) const override { return {result_}; }
  Tensors Run(const Call& x) const override {
    return {kernels::ConvolveAndPool(x.context(), x[0], first_.Step(x), windows_, rounding_)};
  }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return first_.ScratchBytes(context, x, windows_);
  }
  bool AcceptsBfloat16(int input) const override { return first_.AcceptsBfloat16(input); }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  const Operation* PreparerOf(int input) const override { return first_.op().PreparerOf(input); }

 private:
  FirstConvolution first_;
  kernels::PoolingGeometry windows_;
  kernels::Rounding rounding_;
  Type result_;
};

class Tiler {
 public:
  Tiler(const Context& context, Graph* graph)
      : context_(context), graph_(*graph), schedule_(ScheduleOf(*graph)) {}

  bool Run() {
    bool changed = false;
    for (const int index : schedule_.order) {
      changed |= JoinWithProducer(index);
    }
    return changed;
  }

 private:
  // The one output of `node` that is read, or kNoValue.
  int OnlyResult(const Node& node) const {
    const auto is_read = [&](int value) {
      return value != kNoValue && !schedule_.readers[value].empty();
    };
    return std::count_if(node.outputs.begin(), node.outputs.end(), is_read) == 1
               ? *std::find_if(node.outputs.begin(), node.outputs.end(), is_read)
               : kNoValue;
  }

  // One filter for each channel of `image`.
  bool IsDepthwise(const Node& node, int image) const {
    const auto* const conv = HostOf<ConvOp>(node);
    const int64_t channels = graph_.type(image).shape[1];
    return conv != nullptr && conv->geometry().groups == channels &&
           graph_.type(node.outputs[0]).shape[1] == channels;
  }

  bool JoinWithProducer(int index) {
    const Node& second = graph_.node(index);
    const int between = second.inputs.empty() ? kNoValue : second.inputs[0];
    if (between == kNoValue || graph_.is_given(between) || schedule_.OnlyReader(between) != index) {
      return false;
    }
    const Node& producer = graph_.node(graph_.producer(between));
    const auto* const conv = HostOf<ConvOp>(producer);
    if (conv == nullptr || OnlyResult(producer) != between) {
      return false;
    }
    const kernels::PoolingGeometry* const windows = MaxPoolWindows(second);
    const bool pools = windows != nullptr && OnlyResult(second) == second.outputs[0];
    if ((!pools && !(IsDepthwise(second, between) && between == producer.outputs[0])) ||
        !kernels::GainsFromTiles(context_, conv->geometry(),
                                 graph_.type(producer.inputs[LinearOp::kFactor]).shape,
                                 graph_.type(producer.inputs[LinearOp::kWeights]).shape)) {
      return false;
    }
    Node first = WithEpilogueOp::Of(producer);
    if (WithEpilogueOp::InputOf(&first, WithEpilogueOp::kAddend) != kNoValue) {
      return false;
    }
    Node joined = pools ? WithPooling(first, second, *windows) : WithDepthwise(first, second);
    joined.origin = first.origin.Joined(second.origin);
    graph_.Replace(index, std::move(joined));
    return true;
  }

  Node WithPooling(const Node& first, Node pool, const kernels::PoolingGeometry& windows) const {
    const int between = pool.inputs[0];
    const kernels::Rounding rounding = between != first.outputs[0]
                                           ? first.As<WithEpilogueOp>()->rounding()
                                       : graph_.is_narrowed(between) ? kernels::kToBfloat16
                                                                     : kernels::Rounding();
    pool.op = std::make_shared<ConvMaxPoolOp>(FirstConvolution(first, graph_.type(between).shape),
                                              windows, rounding, graph_.type(pool.outputs[0]));
    pool.inputs = first.inputs;
    pool.outputs.resize(1);
    return pool;
  }

  Node WithDepthwise(const Node& first, const Node& depthwise) const {
    Node node = WithEpilogueOp::Of(depthwise);
    const auto host =
        std::make_shared<ConvConvOp>(FirstConvolution(first, graph_.type(node.inputs[0]).shape),
                                     *HostOf<ConvOp>(node), graph_.type(node.outputs[0]));
    node.inputs.erase(node.inputs.begin());
    node.inputs.insert(node.inputs.begin(), first.inputs.begin(), first.inputs.end());
    node.op = node.As<WithEpilogueOp>()->WithHost(host, node.inputs.size());
    return node;
  }

  const Context& context_;
  Graph& graph_;
  Schedule schedule_;
};

}  // namespace

bool RunInTiles(const Context& context, Graph* graph) {
  return context.backend == Backend::kCpu && Tiler(context, graph).Run();
}

}  // namespace caffe::graph
