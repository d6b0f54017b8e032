#include "graph/passes/narrow.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/passes/schedule.hpp"
#include "kernels/rounding.hpp"

namespace caffe::graph {
namespace {

class WidenOp final : public Operation {
 public:
  const char* name() const override { return "Widen"; }
  Types Infer(const Values& x) const override { return {{x[0].shape(), ElementType::kFloat32}}; }
  Tensors Run(const Call& x) const override {
    return {kernels::StoredAs(x.context(), x[0], ElementType::kFloat32)};
  }
};

class Narrower {
 public:
  Narrower(Backend backend, FunctionRef<bool(int)> takes_narrow, Graph* graph)
      : on_gpu_(backend == Backend::kCuda),
        takes_narrow_(takes_narrow),
        graph_(*graph),
        schedule_(ScheduleOf(*graph)),
        may_be_narrow_(graph->value_count(), true) {}

  bool Run() {
    for (auto index = schedule_.order.rbegin(); index != schedule_.order.rend(); ++index) {
      const Node& node = graph_.node(*index);
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (node.inputs[i] != kNoValue && !Takes(node, i)) {
          may_be_narrow_[node.inputs[i]] = false;
        }
      }
    }
    for (const int index : schedule_.order) {
      Narrow(index);
    }
    for (int value = 0; value < graph_.value_count(); ++value) {
      if (graph_.is_narrowed(value)) {
        return true;
      }
    }
    return false;
  }

 private:
  // The outputs of `node` that are narrow if it is.
  Ids Activations(const Node& node) const {
    Ids activations;
    for (int i = 0; i < static_cast<int>(node.outputs.size()); ++i) {
      const int output = node.outputs[i];
      if (output == kNoValue || graph_.is_given(output) ||
          graph_.type(output).element != ElementType::kFloat32) {
        continue;
      }
      const Shape& shape = graph_.type(output).shape;
      const bool is_image = shape.rank() > 2 && shape.count(2) > 1;
      const bool is_matrix = shape.rank() >= 2 && i < node.op->bfloat16_matrix_outputs();
      if (MovesElements(node) || (is_image && !node.op->bfloat16_only_on_gpu()) ||
          (is_matrix && on_gpu_)) {
        activations.push_back(output);
      }
    }
    return activations;
  }

  static bool MovesElements(const Node& node) {
    return node.op->is_view() || node.op->only_selects();
  }

  bool ResultsMayBeNarrow(const Node& node) const {
    const Ids results = Activations(node);
    return !results.empty() && std::all_of(results.begin(), results.end(),
                                           [&](int result) { return may_be_narrow_[result]; });
  }

  bool Takes(const Node& node, size_t input) const {
    if (const auto* const output = node.As<Output>()) {
      return takes_narrow_(output->port());
    }
    const auto index = static_cast<int>(input);
    return (on_gpu_ || !node.op->bfloat16_only_on_gpu()) && node.op->AcceptsBfloat16(index) &&
           (!node.op->PropagatesBfloat16(index) || ResultsMayBeNarrow(node));
  }

  void Narrow(int index) {
    const Node node = graph_.node(index);
    const auto is_narrow = [&](int input) {
      return input != kNoValue && graph_.is_narrowed(input);
    };
    // The parts of a concatenation have one type.
    const bool mixed =
        node.op->only_selects() && !std::all_of(node.inputs.begin(), node.inputs.end(), is_narrow);
    bool reads_narrow = false;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (is_narrow(node.inputs[i]) && (mixed || !Takes(node, i))) {
        const int wide = Widened(node.inputs[i], node.origin);
        graph_.mutable_inputs(index)[i] = wide;
      } else {
        reads_narrow = reads_narrow || is_narrow(node.inputs[i]);
      }
    }
    const Bfloat16Output result = node.op->bfloat16_output();
    if (result == Bfloat16Output::kLikeInputs
            ? reads_narrow
            : result == Bfloat16Output::kOnRequest && ResultsMayBeNarrow(node)) {
      for (const int value : Activations(node)) {
        graph_.Narrow(value);
      }
    }
  }

  int Widened(int value, Origin origin) {
    const auto [wide, is_new] = widened_.try_emplace(value);
    if (is_new) {
      graph_.set_origin(origin);
      wide->second = Apply<WidenOp>({graph_.value(value)}).id();
    }
    return wide->second;
  }

  bool on_gpu_;
  FunctionRef<bool(int)> takes_narrow_;
  Graph& graph_;
  Schedule schedule_;
  std::vector<bool> may_be_narrow_;  // By value.
  std::unordered_map<int, int> widened_;
};

}  // namespace

bool StoreActivationsInBfloat16(Backend backend, FunctionRef<bool(int)> takes_narrow,
                                Graph* graph) {
  return Narrower(backend, takes_narrow, graph).Run();
}

}  // namespace caffe::graph
