#include <algorithm>
#include <map>
#include <utility>

#include "base/check.hpp"
#include "framework/running/compile.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/passes/differentiate.hpp"
#include "graph/passes/fold.hpp"
#include "graph/passes/fuse.hpp"
#include "graph/passes/narrow.hpp"

namespace caffe {
namespace {

using graph::Value;

// Extends a copy of the trace's graph by what each layer's Backward does, from the last to the
// first.
class BackwardGraph {
 public:
  BackwardGraph(const Trace& trace, int first, const Roles* roles, const CompileOptions& options,
                BackwardProgram* backward)
      : trace_(trace),
        first_(first),
        first_slot_(trace.layers[first].first_bottom),
        roles_(roles),
        options_(options),
        backward_(*backward),
        graph_(trace.graph) {
    graph_.DeferAll();
  }

  graph::Graph& graph() { return graph_; }
  // Of the inputs that it added.
  const std::unordered_map<int, InputSource>& sources() const { return sources_; }

  // Call it once the given values are marked.
  void Build(int last, int* current_layer) {
    for (int layer = last; layer >= first_; --layer) {
      *current_layer = layer - first_;
      graph_.set_origin({layer, layer});
      AddLayer(trace_.layers[layer]);
    }
    *current_layer = -1;
    AddDiffs();
    NoteStage("differentiate");
    graph::FoldIdentities(&graph_);
    if (options_.fuse) {
      if (trace_.context.backend == Backend::kCuda) {
        graph::FuseGradientsForGpu(&graph_);
      }
      graph::Fuse(&graph_);
    }
    NoteStage(options_.fuse ? "fuse" : "fold");
  }

  void ChooseTypes(const std::vector<ForwardProgram::TapeEntry>& tape) {
    for (const ForwardProgram::TapeEntry& entry : tape) {
      if (entry.narrowed) {
        graph_.Narrow(entry.value);
      }
    }
    if (graph::StoreActivationsInBfloat16(
            trace_.context.backend, [](int /*port*/) { return false; }, &graph_)) {
      NoteStage("choose types");
    }
  }

 private:
  // A blob's diff, as the layers so far leave it.
  struct Diff {
    Value value;  // Undefined for zero.
    int slot;
    int layer;     // That wrote it, or -1 if it is as the pass found it.
    bool is_read;  // By a layer below that one.
  };

  bool Has(int slot, Role role) const { return (roles_[slot - first_slot_] & role) != 0; }

  void NoteStage(const char* pass) {
    if (options_.keeps_stages) {
      backward_.stages.push_back({pass, graph_});
    }
  }

  Value AddInput(const graph::Type& type, InputSource::Kind kind, int slot) {
    const Value value = graph_.AddInput(type);
    sources_[value.id()] = {kind, slot - first_slot_};
    return value;
  }

  void AddOutput(const graph::Values& values, Port::Kind kind, int slot) {
    graph_.AddOutput(static_cast<int>(backward_.ports.size()), values);
    backward_.ports.push_back({kind, slot - first_slot_});
  }

  Value ReadDiff(int slot) {
    const auto [entry, is_new] =
        diffs_.try_emplace(trace_.slots[slot].blob, Diff{{}, slot, -1, true});
    if (is_new && !Has(slot, kZeroDiff)) {
      const graph::Type type = {graph_.type(trace_.slots[slot].value).shape, trace_.real_type};
      entry->second.value = AddInput(type, InputSource::kDiff, slot);
    }
    entry->second.is_read = true;
    return entry->second.value;
  }

  // As in Caffe, a layer reads the blobs and weights that were written since as they are now.
  graph::Substitutions ChangedValues(const TracedLayer& layer) {
    graph::Substitutions changed;
    for (int slot = layer.first_bottom; slot < layer.end_slot; ++slot) {
      if (Has(slot, kChanged)) {
        const Value value = graph_.value(trace_.slots[slot].value);
        const Value real = graph_.value(trace_.slots[slot].real);
        const bool exact = value.element() != trace_.real_type;
        const InputSource::Kind kind = exact ? InputSource::kExactData : InputSource::kData;
        changed.emplace_back(value, AddInput(value.type(), kind, slot));
        if (real.id() != value.id()) {
          changed.emplace_back(real, AddInput(real.type(), InputSource::kData, slot));
        }
      }
    }
    return changed;
  }

  void AddLayer(const TracedLayer& layer) {
    graph::Subgraph function = {layer.first_node, layer.end_node, {}, {}};
    graph::Ids wanted;
    for (int slot = layer.first_bottom; slot < layer.end_slot; ++slot) {
      if (Has(slot, kGradient)) {
        const auto refusal = trace_.refusals.find(slot);
        DOPPIO_REQUIRE(refusal == trace_.refusals.end(), "{}", refusal->second);
        wanted.push_back(slot);
        function.inputs.push_back(graph_.value(trace_.slots[slot].value));
        function.inputs.push_back(graph_.value(trace_.slots[slot].real));
      }
    }
    if (wanted.empty()) {
      return;
    }
    graph::Values dy;
    for (int slot = layer.first_top; slot < layer.first_weight; ++slot) {
      function.outputs.push_back(graph_.value(trace_.slots[slot].value));
      dy.push_back(ReadDiff(slot));
    }
    const graph::Values dx = graph::Differentiate(&graph_, function, dy, ChangedValues(layer));
    for (size_t i = 0; i < wanted.size(); ++i) {
      const Slot& slot = trace_.slots[wanted[i]];
      const Value gradient =
          slot.real == slot.value ? dx[2 * i] : graph::AddIfDefined(dx[2 * i], dx[2 * i + 1]);
      if (wanted[i] < layer.first_top) {
        diffs_[slot.blob] = {gradient, wanted[i], static_cast<int>(&layer - trace_.layers.data()),
                             false};
      } else if (gradient.defined()) {
        AddOutput(Has(wanted[i], kFactored) ? AsFactors(gradient) : graph::Values{gradient},
                  Port::kWeightGradient, wanted[i]);
      }
    }
  }

  // A solver can apply a product of matrices a block at a time, and never hold all of it.
  graph::Values AsFactors(Value gradient) {
    const graph::Node* const product = graph_.ProducerIf<graph::MatMulOp>(gradient.id());
    return product != nullptr && gradient.rank() == 2 ? graph_.values(product->inputs)
                                                      : graph::Values{gradient};
  }

  void AddDiffs() {
    for (const auto& [blob, diff] : diffs_) {
      const bool kept = !diff.is_read || Has(diff.slot, kDiffKept);
      if (diff.layer >= 0 || (!kept && diff.value.defined())) {
        backward_.stale_diffs.push_back(diff.slot - first_slot_);
      }
      if (diff.layer >= 0 && kept && diff.value.defined()) {
        graph_.set_origin({diff.layer, diff.layer});
        AddOutput({diff.value}, Port::kDiff, diff.slot);
      } else if (diff.layer >= 0 && !diff.value.defined()) {
        backward_.zero_diffs.push_back(diff.slot - first_slot_);
      }
    }
  }

  const Trace& trace_;
  int first_;
  int first_slot_;
  const Roles* roles_;
  const CompileOptions& options_;
  BackwardProgram& backward_;
  graph::Graph graph_;
  std::unordered_map<int, InputSource> sources_;
  std::map<int, Diff> diffs_;  // By blob.
};

// A weight is read from its blob, unless that was written and the tape has what it held.
InputSource ForwardSource(const ForwardProgram& forward, int value, int first_slot, int end_slot,
                          const Roles* roles) {
  const auto entry = forward.tape_index.find(value);
  if (forward.trace.graph.is_weight(value)) {
    const int slot = forward.trace.sources.at(value).index;
    const bool in_range = slot >= first_slot && slot < end_slot;
    if (in_range && (roles[slot - first_slot] & kChanged) == 0) {
      return {InputSource::kWeight, slot - first_slot};
    }
  }
  return {InputSource::kTape, entry != forward.tape_index.end() ? entry->second : -1};
}

}  // namespace

std::shared_ptr<BackwardProgram> CompileBackward(const ForwardProgram& forward, int first, int last,
                                                 const Roles* roles, int* current_layer) {
  auto backward = std::make_shared<BackwardProgram>();
  const Trace& trace = forward.trace;
  BackwardGraph gradient(trace, first, roles, forward.options, backward.get());
  for (const ForwardProgram::TapeEntry& entry : forward.tape) {
    gradient.graph().set_given(entry.value, true);
  }
  gradient.Build(last, current_layer);
  if (forward.options.fuse && trace.narrows_activations()) {
    gradient.ChooseTypes(forward.tape);
  }
  backward->program = graph::Program(gradient.graph(), graph::Folded::kNothing);
  for (const graph::Program::Input& input : backward->program.inputs()) {
    const auto added = gradient.sources().find(input.value);
    backward->sources.push_back(added != gradient.sources().end()
                                    ? added->second
                                    : ForwardSource(forward, input.value,
                                                    trace.layers[first].first_bottom,
                                                    trace.layers[last].end_slot, roles));
  }
  const std::vector<graph::Program::Step>& steps = backward->program.steps();
  backward->unfinished.assign(steps.size(), -1);
  for (int step = static_cast<int>(steps.size()) - 2; step >= 0; --step) {
    backward->unfinished[step] =
        std::max(backward->unfinished[step + 1], steps[step + 1].origin.last - first);
  }
  return backward;
}

std::vector<int> ValuesForBackward(const Trace& trace, const std::vector<Roles>& roles,
                                   const CompileOptions& options) {
  BackwardProgram unused;
  BackwardGraph gradient(trace, 0, roles.data(), options, &unused);
  graph::Graph& graph = gradient.graph();
  for (int value = 0; value < trace.graph.value_count(); ++value) {
    graph.set_given(value,
                    graph.producer(value) < 0 || !graph.node(graph.producer(value)).op->is_view());
  }
  int current_layer = 0;
  gradient.Build(static_cast<int>(trace.layers.size()) - 1, &current_layer);
  const graph::Schedule schedule = graph::ScheduleOf(graph);
  std::vector<int> needed;
  for (int value = 0; value < trace.graph.value_count(); ++value) {
    if (graph.is_given(value) && !graph.is_weight(value) && !schedule.readers[value].empty()) {
      needed.push_back(value);
    }
  }
  return needed;
}

}  // namespace caffe
