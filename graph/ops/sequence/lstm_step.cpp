#include "graph/ops/sequence/lstm_step.hpp"

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "kernels/recurrent.hpp"

namespace caffe::graph {
namespace {

kernels::StepSum NothingCarried(const Context& context, const Tensor& own, const Tensor& cont) {
  return {context.Plain(own), context.Zeros(own.shape(), own.type()), context.Plain(cont)};
}

// Gives the gradients of the step's inputs and of c before it.
class LstmStepGradientOp final : public Operation {
 public:
  const char* name() const override { return "LstmStepGradient"; }
  Types Infer(const Values& x) const override { return {x[kGates].type(), x[kC].type()}; }
  Tensors Run(const Call& x) const override {
    const Context& context = x.context();
    const kernels::LstmCells cells = {context.Plain(x[kH]), context.Plain(x[kC]),
                                      context.Plain(x[kGates])};
    const kernels::LstmGradients gradients = {context.EmptyLike(cells.gates),
                                              x[kDc].Clone(Layout::kPlain, context.allocator)};
    kernels::LstmStepGradient(context, context.Plain(x[kCBefore]), cells,
                              NothingCarried(context, x[kDh], x[kCont]), gradients);
    return {gradients.input, gradients.c};
  }

 private:
  enum Input { kCBefore, kCont, kH, kC, kGates, kDh, kDc };
};

// Gives h, c and the gates.
class LstmStepOp final : public Operation {
 public:
  const char* name() const override { return "LstmStep"; }
  Types Infer(const Values& x) const override {
    const Shape c = x[kC].shape();
    DOPPIO_REQUIRE(
        c.rank() == 2 && x[kInputs].shape() == c.With(1, 4 * c[1]) && x[kCont].count() == c[0],
        "inputs of {} and cont of {} do not fit a state of {}.", x[kInputs].shape(),
        x[kCont].shape(), c);
    return {x[kC].type(), x[kC].type(), x[kInputs].type()};
  }
  Tensors Run(const Call& x) const override {
    const Context& context = x.context();
    const Tensor c = context.Plain(x[kC]);
    const kernels::StepSum inputs = NothingCarried(context, x[kInputs], x[kCont]);
    const kernels::LstmCells cells = {context.EmptyLike(c), context.EmptyLike(c),
                                      context.EmptyLike(inputs.own)};
    kernels::LstmStep(context, inputs, c, cells);
    return {cells.h, cells.c, cells.gates};
  }
  Values Gradient(const Backprop& node) const override {
    const auto dy = [&](int i) {
      return node.dy[i].defined() ? node.dy[i] : Full(node.y[i], node.y[i].shape(), 0);
    };
    return ApplyAll<LstmStepGradientOp>(
        {node.x[kC], node.x[kCont], node.y[0], node.y[1], node.y[2], dy(0), dy(1)});
  }

 private:
  enum Input { kInputs, kC, kCont };
};

}  // namespace

LstmState LstmStep(Value inputs, Value c, Value cont) {
  const Values cells = ApplyAll<LstmStepOp>({inputs, c, cont});
  return {cells[0], cells[1]};
}

}  // namespace caffe::graph
