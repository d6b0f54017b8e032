#pragma once

#include "base/strided_loop.hpp"
#include "base/visit_type.hpp"
#include "kernels/context.hpp"

namespace caffe::kernels::reference {

// f(a, b) at each position, broadcast. The result, of A, takes the layout of a full-sized operand.
template <typename A, typename B = A, typename Function>
Tensor ZipAs(const Context& context, const Tensor& a, const Tensor& b, Function f) {
  const Shape shape = BroadcastShapes(a.shape(), b.shape());
  const Tensor wide_a = a.Broadcast(shape);
  const Tensor wide_b = b.Broadcast(shape);
  Tensor y = context.Empty(shape, a.type(), (a.shape() == shape ? a : b).layout());
  const StridedLoop loop = {&y, &wide_a, &wide_b};
  const StridedLoop::Offsets steps = loop.steps();
  A* const y_data = y.data<A>();
  const A* const a_data = a.data<A>();
  const B* const b_data = b.data<B>();
  loop.RunInParallel([&](const StridedLoop::Offsets& at, int64_t length) {
    const auto run = [=](int64_t a_step, int64_t b_step) {
      for (int64_t i = 0; i < length; ++i) {
        y_data[at[0] + i] = f(a_data[at[1] + i * a_step], b_data[at[2] + i * b_step]);
      }
    };
    // With constant steps the compiler vectorises the usual case.
    steps[1] == 1 && steps[2] == 1 ? run(1, 1) : run(steps[1], steps[2]);
  });
  return y;
}

// The same for two float or two double tensors, with an `f` that takes either.
template <typename Function>
Tensor Zip(const Context& context, const Tensor& a, const Tensor& b, Function f) {
  return VisitReal(a.type(), [&](auto zero) { return ZipAs<decltype(zero)>(context, a, b, f); });
}

}  // namespace caffe::kernels::reference
