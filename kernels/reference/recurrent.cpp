#include "kernels/recurrent.hpp"

#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// Walks a sequence: each step is one matrix product, whose result a step kernel takes from here.
class Timeline {
 public:
  Timeline(const Context& context, const Recurrence& recurrence)
      : context_(context), weights_(recurrence.weights), cont_(context.Plain(recurrence.cont)) {}

  int64_t steps() const { return cont_.size(0); }
  // The rows of step t. In a history, they are the state before that step.
  Tensor Rows(const Tensor& matrix, int64_t t) const {
    return matrix.Slice(0, t * streams(), streams());
  }
  LstmCells After(const LstmCells& cells, int64_t t) const {
    return {Rows(cells.h, t + 1), Rows(cells.c, t + 1), Rows(cells.gates, t)};
  }

  Tensor StartHistory(const Tensor& state) const {
    Tensor history = context_.Empty(state.shape().With(0, (steps() + 1) * streams()), state.type());
    Rows(history, 0).CopyFrom(state);
    return history;
  }

  // The input of step t, from the plain `inputs` and the history of h so far.
  StepSum Input(const Tensor& inputs, const Tensor& history, int64_t t) const {
    return {Rows(inputs, t), kernels::MatMul(context_, Rows(history, t), weights_.Transposed()),
            cont_.Slice(0, t, 1)};
  }

  // The gradient of h after step t, from the plain `dh` and that of the later steps' inputs.
  StepSum Gradient(const Tensor& dh, const Tensor& input_gradients, int64_t t) const {
    const Tensor own = Rows(dh, t);
    if (t + 1 == steps()) {
      return {own, context_.Zeros(own.shape(), own.type()), cont_.Slice(0, t, 1)};
    }
    return {own, kernels::MatMul(context_, Rows(input_gradients, t + 1), weights_),
            cont_.Slice(0, t + 1, 1)};
  }

 private:
  int64_t streams() const { return cont_.size(1); }

  const Context& context_;
  Tensor weights_;
  Tensor cont_;
};

Tensor RnnSequence(const Context& context, const Recurrence& recurrence, const Tensor& inputs,
                   const Tensor& h) {
  const Timeline time(context, recurrence);
  const Tensor x = context.Plain(inputs);
  Tensor history = time.StartHistory(h);
  for (int64_t t = 0; t < time.steps(); ++t) {
    kernels::RnnStep(context, time.Input(x, history, t), time.Rows(history, t + 1));
  }
  return history;
}

Tensor RnnSequenceGradient(const Context& context, const Recurrence& recurrence,
                           const Tensor& history, const Tensor& dh) {
  const Timeline time(context, recurrence);
  const Tensor dy = context.Plain(dh);
  Tensor dx = context.EmptyLike(dy);
  for (int64_t t = time.steps() - 1; t >= 0; --t) {
    kernels::RnnStepGradient(context, time.Rows(history, t + 1), time.Gradient(dy, dx, t),
                             time.Rows(dx, t));
  }
  return dx;
}

LstmCells LstmSequence(const Context& context, const Recurrence& recurrence, const Tensor& inputs,
                       const Tensor& h, const Tensor& c) {
  const Timeline time(context, recurrence);
  const Tensor x = context.Plain(inputs);
  LstmCells cells = {time.StartHistory(h), time.StartHistory(c), context.EmptyLike(x)};
  for (int64_t t = 0; t < time.steps(); ++t) {
    kernels::LstmStep(context, time.Input(x, cells.h, t), time.Rows(cells.c, t),
                      time.After(cells, t));
  }
  return cells;
}

Tensor LstmSequenceGradient(const Context& context, const Recurrence& recurrence,
                            const LstmCells& cells, const Tensor& dh) {
  const Timeline time(context, recurrence);
  const Tensor dy = context.Plain(dh);
  const Tensor dc = context.Zeros(time.Rows(cells.c, 0).shape(), dy.type());
  Tensor dx = context.EmptyLike(cells.gates);
  for (int64_t t = time.steps() - 1; t >= 0; --t) {
    kernels::LstmStepGradient(context, time.Rows(cells.c, t), time.After(cells, t),
                              time.Gradient(dy, dx, t), {time.Rows(dx, t), dc});
    if (const double limit = recurrence.gradient_limit; limit > 0) {
      const Elementwise clip(Elementwise::kClip, -limit, limit);
      time.Rows(dx, t).CopyFrom(kernels::Map(context, clip, time.Rows(dx, t)));
    }
  }
  return dx;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(RnnSequence);
DOPPIO_REFERENCE_KERNEL(RnnSequenceGradient);
DOPPIO_REFERENCE_KERNEL(LstmSequence);
DOPPIO_REFERENCE_KERNEL(LstmSequenceGradient);

}  // namespace caffe::kernels
