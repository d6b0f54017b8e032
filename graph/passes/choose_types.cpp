#include "graph/passes/choose_types.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "graph/ops/linear_op.hpp"
#include "graph/ops/shape.hpp"
#include "graph/passes/fusions/patterns.hpp"
#include "graph/passes/fusions/with_epilogue.hpp"

namespace caffe::graph {
namespace {

using kernels::Rounding;
using kernels::WeightKind;

class NarrowOp final : public Operation {
 public:
  explicit NarrowOp(const Rounding& rounding) : rounding_(rounding) {}

  const char* name() const override { return "Narrow"; }
  std::string attributes() const override { return std::string("to=") + NameOf(rounding_.type); }
  Types Infer(const Values& x) const override { return {{x[0].shape(), rounding_.type}}; }
  Tensors Run(const Call& x) const override {
    Tensor narrow = x.context().Empty(x[0].shape(), rounding_.type, Layout::kChannelsLast);
    kernels::RoundInto(x.context(), x[0], rounding_, narrow);
    return {narrow};
  }

 private:
  Rounding rounding_;
};

class TypeChooser {
 public:
  TypeChooser(const Context& context, const FrozenWeights& steady, Graph* graph)
      : context_(context),
        steady_(steady),
        graph_(*graph),
        schedule_(ScheduleOf(*graph)),
        wanted_(graph->value_count()),
        has_narrow_source_(graph->value_count()) {}

  bool Run() {
    std::for_each(schedule_.order.rbegin(), schedule_.order.rend(),
                  [&](int node) { NoteWanted(node); });
    std::for_each(schedule_.order.begin(), schedule_.order.end(),
                  [&](int node) { NoteSource(node); });
    for (const int index : schedule_.order) {
      if (const Rounding rounding = RoundingOfFactor(graph_.node(index)); rounding.narrows()) {
        const int narrow = Narrowed(graph_.node(index).inputs[LinearOp::kFactor], rounding);
        graph_.mutable_inputs(index)[LinearOp::kFactor] = narrow;
      }
    }
    return !narrowed_.empty();
  }

 private:
  Rounding RoundingOfFactor(const Node& node) const {
    const auto* const product = HostOf<LinearOp>(node);
    if (product == nullptr || graph_.is_narrowed(node.inputs[LinearOp::kFactor])) {
      return {};
    }
    const int weights = node.inputs[LinearOp::kWeights];
    const auto steady = steady_.find(weights);
    const bool prepared =
        steady != steady_.end() && ReaderOfPrepared(graph_, schedule_, weights) != nullptr;
    const WeightKind kind = !prepared                  ? WeightKind::kChanging
                            : steady->second.narrows() ? WeightKind::kInt8
                                                       : WeightKind::kFrozen;
    const ElementType type =
        product->FactorType(context_, graph_.type(node.inputs[LinearOp::kFactor]).shape,
                            graph_.type(weights).shape, kind);
    return type == ElementType::kUint8 ? steady->second : Rounding{type};
  }

  // Whether rounding its inputs rounds its one result that is read.
  bool PassesRounding(const Node& node) const {
    return node.op->only_selects() &&
           std::all_of(node.outputs.begin() + 1, node.outputs.end(),
                       [&](int output) { return schedule_.readers[output].empty(); });
  }

  void NoteWanted(int index) {
    const Node& node = graph_.node(index);
    if (node.outputs.empty() || node.outputs[0] == kNoValue) {
      return;
    }
    const int value = node.outputs[0];
    const Ids& readers = schedule_.readers[value];
    const auto wanted_by = [&](int reader) {
      const Node& next = graph_.node(reader);
      if (PassesRounding(next)) {
        return wanted_[next.outputs[0]];
      }
      const bool only_factor =
          next.inputs[0] == value && std::count(next.inputs.begin(), next.inputs.end(), value) == 1;
      return only_factor ? RoundingOfFactor(next) : Rounding();
    };
    const Rounding first = readers.empty() ? Rounding() : wanted_by(readers[0]);
    if (first.narrows() && std::all_of(readers.begin() + 1, readers.end(),
                                       [&](int reader) { return wanted_by(reader) == first; })) {
      wanted_[value] = first;
    }
  }

  void NoteSource(int index) {
    const Node& node = graph_.node(index);
    if (node.outputs.empty() || node.outputs[0] == kNoValue || graph_.is_given(node.outputs[0])) {
      return;
    }
    const int value = node.outputs[0];
    const bool floats_unread = wanted_[value].narrows();
    if (HostOf<LinearOp>(node) != nullptr) {
      has_narrow_source_[value] = floats_unread || node.op->aliased_input() < 0;
    } else if (PassesRounding(node) && (floats_unread || node.op->is_view())) {
      has_narrow_source_[value] = std::all_of(node.inputs.begin(), node.inputs.end(),
                                              [&](int input) { return has_narrow_source_[input]; });
    }
  }

  // Layers that each flatten one blob share its rounding.
  int FirstWithSameElements(int value) const {
    int first = value;
    for (int shown = value; const Node* reshape = graph_.ProducerIf<ReshapeOp>(shown);) {
      shown = reshape->inputs[0];
      first = graph_.type(shown).shape == graph_.type(value).shape ? shown : first;
    }
    return first;
  }

  int Narrowed(int any_value, const Rounding& rounding) {
    const int value = FirstWithSameElements(any_value);
    const auto key = std::tuple(value, rounding.type, rounding.scale, rounding.zero_point);
    if (const auto found = narrowed_.find(key); found != narrowed_.end()) {
      return found->second;
    }
    const bool selects =
        has_narrow_source_[value] && graph_.node(graph_.producer(value)).op->only_selects();
    return narrowed_[key] =
               selects ? SelectedFromNarrow(value, rounding) : RoundedAtSource(value, rounding);
  }

  int SelectedFromNarrow(int value, const Rounding& rounding) {
    const Node node = graph_.node(graph_.producer(value));
    Values inputs;
    for (const int input : node.inputs) {
      inputs.push_back(graph_.value(Narrowed(input, rounding)));
    }
    graph_.set_origin(node.origin);
    const auto* const concat = node.As<ConcatOp>();
    return (concat != nullptr ? Concat(inputs, concat->axis()) : graph_.Add(node.op, inputs)[0])
        .id();
  }

  int RoundedAtSource(int value, const Rounding& rounding) {
    const int source = graph_.producer(value);
    graph_.set_origin(graph_.node(source >= 0 ? source : schedule_.readers[value][0]).origin);
    const int narrow = Apply<NarrowOp>({graph_.value(value)}, rounding).id();
    // A product writes one narrow result at most.
    if (has_narrow_source_[value] && graph_.node(source).outputs.size() == 1) {
      Node product =
          WithEpilogueOp::AlsoRounding(graph_.node(source), rounding, graph_.type(value).shape);
      product.outputs.push_back(narrow);
      graph_.Replace(source, std::move(product));
    }
    return narrow;
  }

  const Context& context_;
  const FrozenWeights& steady_;
  Graph& graph_;
  Schedule schedule_;
  std::vector<Rounding> wanted_;  // By value: the rounding that all its readers apply, if any.
  std::vector<bool> has_narrow_source_;  // By value: whether products can write it rounded.
  std::map<std::tuple<int, ElementType, float, int>, int> narrowed_;
};

}  // namespace

bool ChooseTypes(const Context& context, const FrozenWeights& steady, Graph* graph) {
  const bool has_int8 = std::any_of(steady.begin(), steady.end(),
                                    [](const auto& each) { return each.second.narrows(); });
  if ((!context.bfloat16 && !has_int8) || !TypeChooser(context, steady, graph).Run()) {
    return false;
  }
  WriteIntoConcats(ScheduleOf(*graph), graph);
  return true;
}

}  // namespace caffe::graph
