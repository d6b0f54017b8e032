#include "graph/ops/sequence/recurrence.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/recurrent.hpp"

namespace caffe::graph {
namespace {

enum class Cell { kRnn, kLstm };

// The rows of a history that follow the first state.
Value AfterEachStep(Value history, Value cont) {
  return Slice(history, 0, cont.size(1), cont.count());
}

// Takes the gradient of h after each step, the weights, cont, the history of h, and for an LSTM
// that of c and the gates. Gives the gradient of the recurrence's inputs.
class RecurrenceGradientOp final : public Operation {
 public:
  RecurrenceGradientOp(Cell cell, double limit) : cell_(cell), limit_(limit) {}

  const char* name() const override {
    return cell_ == Cell::kLstm ? "LstmSequenceGradient" : "RnnSequenceGradient";
  }
  Types Infer(const Values& x) const override {
    return {{{x[kDh].size(0), x[kWeights].size(0)}, x[kDh].element()}};
  }
  Tensors Run(const Call& x) const override {
    const kernels::Recurrence recurrence = {x[kWeights], x[kCont], limit_};
    if (cell_ == Cell::kRnn) {
      return {kernels::RnnSequenceGradient(x.context(), recurrence, x[kH], x[kDh])};
    }
    return {
        kernels::LstmSequenceGradient(x.context(), recurrence, {x[kH], x[kC], x[kGates]}, x[kDh])};
  }

 private:
  enum Input { kDh, kWeights, kCont, kH, kC, kGates };

  Cell cell_;
  double limit_;
};

// Gives the last value of each part of the state, then the history of each, and for an LSTM then
// the gates. A gradient flows only from the history of h.
class RecurrenceOp final : public Operation {
 public:
  RecurrenceOp(Cell cell, double gradient_limit)
      : cell_(cell), parts_(cell == Cell::kLstm ? 2 : 1), gradient_limit_(gradient_limit) {}

  const char* name() const override {
    return cell_ == Cell::kLstm ? "LstmSequence" : "RnnSequence";
  }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(static_cast<int>(x.size()) == kState + parts_, "{} takes a state of {} parts.",
                   name(), parts_);
    const Type state = x[kState].type();
    const int64_t units = x[kWeights].size(1);
    const int64_t width = (cell_ == Cell::kLstm ? 4 : 1) * units;
    const int64_t rows = x[kCont].count();
    const int64_t streams = x[kCont].size(1);
    const bool fits = x[kInputs].shape() == Shape{rows, width} && x[kWeights].size(0) == width &&
                      state.shape == Shape{streams, units} && x.back().shape() == state.shape;
    DOPPIO_REQUIRE(fits, "inputs of {}, weights of {}, cont of {} and a state of {} do not fit {}.",
                   x[kInputs].shape(), x[kWeights].shape(), x[kCont].shape(), state.shape, name());
    Types types(parts_, state);
    types.insert(types.end(), parts_, Type{{rows + streams, units}, state.element});
    if (cell_ == Cell::kLstm) {
      types.push_back(x[kInputs].type());
    }
    return types;
  }
  Tensors Run(const Call& x) const override {
    const Tensors histories = Histories(x);
    Tensors results;
    for (int part = 0; part < parts_; ++part) {
      const Tensor last = histories[part].Slice(0, x[kCont].count(), x[kCont].size(1));
      results.push_back(last.Clone(Layout::kPlain, x.context().allocator));
    }
    results.insert(results.end(), histories.begin(), histories.end());
    return results;
  }
  Values Gradient(const Backprop& node) const override {
    if (!node.dy[parts_].defined()) {
      return {};
    }
    const Value cont = node.x[kCont];
    Values operands = {AfterEachStep(node.dy[parts_], cont), node.x[kWeights], cont};
    operands.insert(operands.end(), node.y.begin() + parts_, node.y.end());
    const Value d_inputs = Apply<RecurrenceGradientOp>(operands, cell_, gradient_limit_);
    const Value h_before = Slice(node.y[parts_], 0, 0, cont.count());
    const Value carried = h_before * Flatten(cont, 2);
    return {d_inputs, MatMul(Transpose(d_inputs), carried)};
  }

 private:
  enum Input { kInputs, kWeights, kCont, kState };

  Tensors Histories(const Call& x) const {
    const kernels::Recurrence recurrence = {x[kWeights], x[kCont]};
    if (cell_ == Cell::kRnn) {
      return {kernels::RnnSequence(x.context(), recurrence, x[kInputs], x[kState])};
    }
    const kernels::LstmCells cells =
        kernels::LstmSequence(x.context(), recurrence, x[kInputs], x[kState], x[kState + 1]);
    return {cells.h, cells.c, cells.gates};
  }

  Cell cell_;
  int parts_;  // Of the state.
  double gradient_limit_;
};

Sequence AddRecurrence(Cell cell, const Recurrence& recurrence) {
  Values operands = {recurrence.inputs, recurrence.weights, recurrence.cont};
  operands.insert(operands.end(), recurrence.state.begin(), recurrence.state.end());
  const Values results = ApplyAll<RecurrenceOp>(operands, cell, recurrence.gradient_limit);
  const auto histories = results.begin() + recurrence.state.size();
  return {AfterEachStep(*histories, recurrence.cont), Values(results.begin(), histories)};
}

}  // namespace

Sequence RnnSequence(const Recurrence& recurrence) { return AddRecurrence(Cell::kRnn, recurrence); }

Sequence LstmSequence(const Recurrence& recurrence) {
  return AddRecurrence(Cell::kLstm, recurrence);
}

}  // namespace caffe::graph
