#include "graph/program.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"
#include "graph/passes/place.hpp"
#include "kernels/rounding.hpp"

namespace caffe::graph {
namespace {

// For each node, whether it is folded, and need not run while the results that are kept still hold.
std::vector<bool> FeedingOnlyMemos(const Graph& graph, const Schedule& schedule,
                                   const std::vector<bool>& is_folded) {
  std::vector<bool> feeds(graph.node_count());
  const auto is_memo = [&](int reader) {
    return feeds[reader] || (is_folded[reader] && !graph.node(reader).op->is_view());
  };
  const auto goes_to_memos = [&](int value) {
    return value == kNoValue ||
           std::all_of(schedule.readers[value].begin(), schedule.readers[value].end(), is_memo);
  };
  for (auto index = schedule.order.rbegin(); index != schedule.order.rend(); ++index) {
    const Ids& outputs = graph.node(*index).outputs;
    feeds[*index] = is_folded[*index] && std::all_of(outputs.begin(), outputs.end(), goes_to_memos);
  }
  return feeds;
}

// Output `index` of a step, in bfloat16 if and only if it was narrowed.
Tensor AsDeclared(const Program::Step& step, size_t index, const Context& context,
                  const Tensor& result) {
  const bool narrow = std::count(step.narrow_outputs.begin(), step.narrow_outputs.end(), index) > 0;
  const bool differs = result.type() == (narrow ? ElementType::kFloat32 : ElementType::kBFloat16);
  return differs && step.op->bfloat16_output() == Bfloat16Output::kLikeInputs
             ? kernels::StoredAs(context, result,
                                 narrow ? ElementType::kBFloat16 : ElementType::kFloat32)
             : result;
}

// Never 0, and different whenever an input is.
uint64_t VersionOfInputs(const Call& call) {
  uint64_t version = 0;
  for (int input = 0; input < call.size(); ++input) {
    version = Random(version + call.operand(input).version).Next();
  }
  return version | 1;
}

}  // namespace

Program::Program(const Graph& graph, Folded folded) {
  const Schedule schedule = ScheduleOf(graph);
  const std::vector<Ids> last_reads = LastReads(graph, schedule);
  const std::vector<bool> is_folded = FoldedNodes(graph, schedule, folded);
  const std::vector<bool> feeds_only_memos = FeedingOnlyMemos(graph, schedule, is_folded);
  std::vector<int> position(graph.value_count(), kNoValue);
  for (int value = 0; value < graph.value_count(); ++value) {
    if (graph.is_given(value) && !schedule.readers[value].empty()) {
      position[value] = operand_count_++;
      const Ids& readers = schedule.readers[value];
      if (std::any_of(readers.begin(), readers.end(),
                      [&](int reader) { return is_folded[reader]; })) {
        folded_inputs_.push_back(position[value]);
      }
      inputs_.push_back({value, ReaderOfPrepared(graph, schedule, value)});
    }
  }
  std::vector<int> vacant;
  const auto place = [&](int value) {
    if (vacant.empty()) {
      vacant.push_back(operand_count_++);
    }
    position[value] = vacant.back();
    vacant.pop_back();
    return position[value];
  };
  steps_.reserve(schedule.order.size());
  for (const int index : schedule.order) {
    const Node& node = graph.node(index);
    Step& step = steps_.emplace_back();
    step.op = node.op;
    step.origin = node.origin;
    step.port = node.outputs.empty() ? node.As<Output>()->port() : -1;
    for (const int value : node.inputs) {
      step.inputs.push_back(value == kNoValue ? kNoValue : position[value]);
    }
    for (const int value : node.outputs) {
      const bool wanted = value != kNoValue && !graph.is_given(value) &&
                          graph.producer(value) == index && !schedule.readers[value].empty();
      if (wanted && graph.is_narrowed(value)) {
        step.narrow_outputs.push_back(static_cast<int>(step.outputs.size()));
      }
      step.outputs.push_back(wanted ? place(value) : kNoValue);
    }
    step.has_narrow = !step.narrow_outputs.empty() ||
                      std::any_of(node.inputs.begin(), node.inputs.end(), [&](int value) {
                        return value != kNoValue && graph.is_narrowed(value);
                      });
    for (const int value : last_reads[index]) {
      step.dropped.push_back(position[value]);
      vacant.push_back(position[value]);
    }
    if (is_folded[index]) {
      step.memo = static_cast<int>(memos_.size());
      memos_.emplace_back();
      step.feeds_only_memos = feeds_only_memos[index];
    }
  }
}

void Program::Run(const Context& context, std::vector<Operand> operands,
                  FunctionRef<void(int, const Call&)> deliver, FunctionRef<void(int)> done) {
  const uint64_t version = VersionOfFoldedInputs(operands);
  const bool memos_hold = std::exchange(memos_version_, 0) == version;
  operands.resize(operand_count_);
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    const Call call(context, operands, step.inputs, step.outputs, !step.narrow_outputs.empty());
    if (step.port >= 0) {
      deliver(step.port, call);
    } else if (!memos_hold || !step.feeds_only_memos) {
      Compute(step, call, memos_hold, &operands);
    }
    for (const int position : step.dropped) {
      if (operands[position].tensor.defined() || operands[position].prepared != nullptr) {
        operands[position] = {};
      }
    }
    done(static_cast<int>(i));
  }
  memos_version_ = version;
}

uint64_t Program::VersionOfFoldedInputs(const std::vector<Operand>& operands) const {
  uint64_t version = 0;
  for (const int input : folded_inputs_) {
    version = Random(version + operands[input].version).Next();
  }
  return version | 1;
}

void Program::Compute(const Step& step, const Call& call, bool memos_hold,
                      std::vector<Operand>* operands) {
  const uint64_t version = step.memo >= 0 && !memos_hold ? VersionOfInputs(call) : 0;
  // A view is not kept, as it would make the next write to its weight a copy.
  Memo* const memo = step.memo >= 0 && !step.op->is_view() ? &memos_[step.memo] : nullptr;
  if (memo != nullptr && !memos_hold && memo->version != version) {
    *memo = {};
    *memo = {version, step.op->Run(call)};
  }
  const Tensors computed = memo == nullptr ? step.op->Run(call) : Tensors();
  const Tensors& results = memo == nullptr ? computed : memo->results;
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    if (step.outputs[i] != kNoValue) {
      Operand& operand = (*operands)[step.outputs[i]];
      operand.tensor =
          step.has_narrow ? AsDeclared(step, i, call.context(), results[i]) : results[i];
      operand.version = (memo != nullptr ? memo->version : version) + i;
    }
  }
}

}  // namespace caffe::graph
