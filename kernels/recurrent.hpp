// Recurrent cells of H units, run over T steps of N streams. All tensors are time-major matrices,
// with one row for each step of each stream. A history has (T + 1) N rows: the state before the
// first step, then the state after each step.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// The connection from each step to the next.
struct Recurrence {
  Tensor weights;  // (gates * H, H).
  Tensor cont;     // (T, N): 0 where a new sequence starts, 1 where it continues.
  // If above 0, each step of an LSTM's backward pass clips the gradient of its inputs to this
  // magnitude.
  double gradient_limit = 0;
};
inline Recurrence On(const Context& context, Recurrence recurrence) {
  recurrence.weights = On(context, recurrence.weights);
  recurrence.cont = On(context, recurrence.cont);
  return recurrence;
}

// h = tanh(input + cont * weights h_before).
// inputs: (T N, H), h: (N, H) -> the history of h.
extern Kernel<Tensor(const Context&, const Recurrence&, const Tensor& inputs, const Tensor& h)>
    RnnSequence;

// dh: (T N, H) -> the gradient of the inputs.
extern Kernel<Tensor(const Context&, const Recurrence&, const Tensor& history, const Tensor& dh)>
    RnnSequenceGradient;

struct LstmCells {
  Tensor h;
  Tensor c;
  Tensor gates;  // (rows, 4 H): input, forget, output and candidate, after their activations.
};
inline LstmCells On(const Context& context, LstmCells cells) {
  cells.h = On(context, cells.h);
  cells.c = On(context, cells.c);
  cells.gates = On(context, cells.gates);
  return cells;
}

// The formulas are in lstm_cell.inc.
// inputs: (T N, 4 H), h and c: (N, H) -> the histories of h and c, and T N rows of gates.
extern Kernel<LstmCells(const Context&, const Recurrence&, const Tensor& inputs, const Tensor& h,
                        const Tensor& c)>
    LstmSequence;

// dh: (T N, H) -> the gradient of the inputs.
extern Kernel<Tensor(const Context&, const Recurrence&, const LstmCells&, const Tensor& dh)>
    LstmSequenceGradient;

// Single steps: one pass over N rows each. They take plain tensors, and write to `out`.

// own + cont * carried, row by row: a step's own term, plus the term from the adjacent step.
struct StepSum {
  Tensor own;
  Tensor carried;
  Tensor cont;  // N elements.
};
inline StepSum On(const Context& context, StepSum sum) {
  sum.own = On(context, sum.own);
  sum.carried = On(context, sum.carried);
  sum.cont = On(context, sum.cont);
  return sum;
}

extern Kernel<void(const Context&, const StepSum& input, const Tensor& out)> RnnStep;

// `out` is the gradient of the input.
extern Kernel<void(const Context&, const Tensor& h, const StepSum& dh, const Tensor& out)>
    RnnStepGradient;

extern Kernel<void(const Context&, const StepSum& input, const Tensor& c_before,
                   const LstmCells& out)>
    LstmStep;

struct LstmGradients {
  Tensor input;
  Tensor c;  // Holds the gradient of c on entry, and that of c_before on return.
};

extern Kernel<void(const Context&, const Tensor& c_before, const LstmCells&, const StepSum& dh,
                   const LstmGradients& out)>
    LstmStepGradient;

}  // namespace kernels
}  // namespace caffe
