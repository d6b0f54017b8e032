#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "framework/running/compile.hpp"
#include "graph/passes/fold.hpp"
#include "graph/passes/fuse.hpp"
#include "graph/passes/gates.hpp"
#include "graph/passes/narrow.hpp"
#include "graph/passes/recompute.hpp"
#include "graph/passes/tile.hpp"

namespace caffe {
namespace {

// Enough for each layer's backward pass by itself, and for several of the whole.
constexpr size_t kBackwardProgramsKept = 8;

class ForwardCompiler {
 public:
  ForwardCompiler(const std::vector<Roles>& roles, ForwardProgram* forward)
      : roles_(roles), forward_(*forward), trace_(forward->trace), graph_(trace_.graph) {}

  void Run() {
    AddResults();
    NoteStage("lower");
    graph::FoldIdentities(&graph_);
    forward_.expects_backward = forward_.options.records_tape && AddExpectedValues();
    if (forward_.options.records_tape) {
      AddValuesForAnyBackward();
    }
    NoteStage("fold");
    if (forward_.options.fuse) {
      graph::Fuse(&graph_);
      // A tile is not rounded to bfloat16, and what a backward pass computes again would be.
      const bool tiles = !trace_.context.bfloat16 || !forward_.options.records_tape;
      if (tiles) {
        graph::FuseGates(trace_.context, &graph_);
      }
      NoteStage("fuse");
      ChooseTypes();
      if (tiles && graph::RunInTiles(trace_.context, &graph_)) {
        NoteStage("tile");
      }
    }
    const graph::Folded folded =
        forward_.expects_backward ? graph::Folded::kConstants : graph::Folded::kWeights;
    forward_.program =
        graph::Program(graph_, forward_.options.fuse ? folded : graph::Folded::kNothing);
    for (const graph::Program::Input& input : forward_.program.inputs()) {
      forward_.sources.push_back(trace_.sources.at(input.value));
    }
  }

 private:
  void NoteStage(const char* pass) {
    if (forward_.options.keeps_stages) {
      forward_.stages.push_back({pass, graph_});
    }
  }

  void ChooseTypes() {
    const auto is_for_backward = [&](int port) {
      return forward_.ports[port].kind == Port::kTape ||
             forward_.ports[port].kind == Port::kNothing;
    };
    const bool narrowed =
        trace_.narrows_activations() &&
        graph::StoreActivationsInBfloat16(trace_.context.backend, is_for_backward, &graph_);
    for (ForwardProgram::TapeEntry& entry : forward_.tape) {
      entry.narrowed = graph_.is_narrowed(entry.value);
    }
    const bool rounded = trace_.real_type == ElementType::kFloat32 &&
                         graph::ChooseTypes(trace_.context, trace_.frozen_weights, &graph_);
    if (narrowed || rounded) {
      NoteStage("choose types");
    }
  }

  int LayerOf(int value) const {
    const int producer = graph_.producer(value);
    if (producer >= 0) {
      return graph_.node(producer).origin.first;
    }
    const InputSource source = trace_.sources.at(value);
    const auto layer = std::partition_point(
        trace_.layers.begin(), trace_.layers.end(),
        [&](const TracedLayer& each) { return each.end_slot <= source.index; });
    return source.kind == InputSource::kState ? 0 : static_cast<int>(layer - trace_.layers.begin());
  }

  void AddOutput(int value, Port port) {
    graph_.set_origin({LayerOf(value), LayerOf(value)});
    graph_.AddOutput(static_cast<int>(forward_.ports.size()), {graph_.value(value)});
    forward_.ports.push_back(port);
  }

  void Save(int value) {
    value = graph::WithoutIdentities(graph_, value);
    if (forward_.tape_index.count(value) == 0) {
      AddOutput(value, {Port::kTape, static_cast<int>(forward_.tape.size())});
      forward_.PutOnTape(value, LayerOf(value));
    }
  }

  void AddResults() {
    for (int slot = 0; slot < static_cast<int>(roles_.size()); ++slot) {
      if ((roles_[slot] & kKept) != 0) {
        AddOutput(trace_.slots[slot].value, {Port::kData, slot});
      }
      if (trace_.slots[slot].next != graph::kNoValue) {
        AddOutput(trace_.slots[slot].next, {Port::kWeight, slot});
      }
    }
    for (int i = 0; i < static_cast<int>(trace_.state_writers.size()); ++i) {
      AddOutput(trace_.state_writers[i].value, {Port::kState, i});
    }
  }

  // Saves what the backward pass that the roles describe will read. False if there is no such pass.
  bool AddExpectedValues() {
    if (std::none_of(roles_.begin(), roles_.end(), [](Roles roles) { return roles & kGradient; })) {
      return false;
    }
    std::vector<int> needed;
    try {
      needed = ValuesForBackward(trace_, roles_, forward_.options);
    } catch (const Error&) {
      return false;  // The backward pass reports it, if there is one.
    }
    for (const int value :
         forward_.options.recompute ? graph::ChooseCheckpoints(trace_.graph, needed) : needed) {
      Save(value);
    }
    // What is computed twice has to be fused the same way twice, to have the same bits.
    for (const int value : needed) {
      if (forward_.tape_index.count(value) == 0) {
        AddOutput(value, {Port::kNothing, 0});
      }
    }
    return true;
  }

  // Saves what costs little or nothing, and lets a backward pass compute any other value. Holding
  // a weight copies nothing unless it is written, which in training it always is.
  void AddValuesForAnyBackward() {
    const bool saves_memory = forward_.expects_backward && forward_.options.consumes_tape;
    const bool recomputes = !forward_.expects_backward || forward_.options.recompute;
    for (int value = 0; value < trace_.graph.value_count(); ++value) {
      if (graph_.producer(value) < 0 &&
          (recomputes || graph_.type(value).shape.count() <= kLargestCopiedWeight ||
           (!saves_memory && !graph_.is_weight(value)))) {
        Save(value);
      }
    }
    if (recomputes) {
      AddResultsOfLiveWeights();
    }
    // A blob that shows a weight is read by layers whose backward pass may not reach the weight.
    for (const Slot& slot : trace_.slots) {
      const int shown = graph::WithoutViews(graph_, slot.value);
      if (slot.blob >= 0 && graph_.is_weight(shown)) {
        Save(shown);
      }
    }
    for (int slot = 0; slot < static_cast<int>(roles_.size()) && !saves_memory; ++slot) {
      if ((roles_[slot] & kKept) != 0) {
        Save(trace_.slots[slot].value);
      }
    }
  }

  // A large weight that was handed out is not copied, so what it gave cannot be computed again.
  void AddResultsOfLiveWeights() {
    const auto is_live = [&](int input) {
      const int value = input == graph::kNoValue ? input : graph::WithoutViews(graph_, input);
      return value != graph::kNoValue && graph_.is_weight(value) &&
             (roles_[trace_.sources.at(value).index] & kHandedOut) != 0 &&
             graph_.type(value).shape.count() > kLargestCopiedWeight;
    };
    for (int index = 0; index < trace_.graph.node_count(); ++index) {
      const graph::Node& node = trace_.graph.node(index);
      if (!node.op->is_view() && std::any_of(node.inputs.begin(), node.inputs.end(), is_live)) {
        std::for_each(node.outputs.begin(), node.outputs.end(), [&](int value) { Save(value); });
      }
    }
  }

  const std::vector<Roles>& roles_;
  ForwardProgram& forward_;
  const Trace& trace_;
  graph::Graph graph_;
};

}  // namespace

ForwardProgram::ForwardProgram(Trace trace, const CompileOptions& options)
    : trace(std::move(trace)),
      options(options),
      backward_programs(kBackwardProgramsKept * this->trace.layers.size()) {}

void ForwardProgram::PutOnTape(int value, int lowest_layer) {
  tape_index[value] = static_cast<int>(tape.size());
  tape.push_back({value, lowest_layer});
}

std::shared_ptr<ForwardProgram> CompileForward(Trace trace, const std::vector<Roles>& roles,
                                               const CompileOptions& options) {
  auto forward = std::make_shared<ForwardProgram>(std::move(trace), options);
  ForwardCompiler(roles, forward.get()).Run();
  return forward;
}

}  // namespace caffe
