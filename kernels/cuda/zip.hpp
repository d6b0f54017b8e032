#pragma once

#include "kernels/cuda/walk.hpp"

namespace caffe::kernels::cuda {

template <int kWidth, typename A, typename B, typename Function>
void ZipPacks(const Context& context, int64_t count, const Pack<A, kWidth>* a,
              const Pack<B, kWidth>* b, Pack<A, kWidth>* y, Function f) {
  ForEach(context, count / kWidth, [=] DOPPIO_ON_GPU(int64_t i) {
    Pack<A, kWidth> values = a[i];
    const Pack<B, kWidth> others = b[i];
    for (int lane = 0; lane < kWidth; ++lane) {
      values[lane] = f(values[lane], others[lane]);
    }
    y[i] = values;
  });
}

// f(a, b) at each position, broadcast. The result, of A, takes the layout of a full-sized operand.
template <typename A, typename B = A, typename Function>
Tensor Zip(const Context& context, const Tensor& a, const Tensor& b, Function f) {
  const Shape shape = BroadcastShapes(a.shape(), b.shape());
  const Layout layout = (a.shape() == shape ? a : b).layout();
  const Tensor wide_a = a.Broadcast(shape);
  const Tensor wide_b = b.Broadcast(shape);
  Tensor y = context.Empty(shape, a.type(), layout);
  constexpr int kWidth = kWidest<A>;
  if constexpr (kWidth > 1) {
    if (wide_a.Is(layout) && wide_b.Is(layout) && FillsPacks<A>(y.count(), {&a, &b})) {
      ZipPacks<kWidth>(context, y.count(), Packs<A, kWidth>(context, a),
                       Packs<B, kWidth>(context, b), Packs<A, kWidth>(context, y), f);
      return y;
    }
  }
  const Walk walk = {&y, &wide_a, &wide_b};
  const A* const left = Elements<A>(context, a);
  const B* const right = Elements<B>(context, b);
  A* const results = Elements<A>(context, y);
  ForEach(context, y.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    const Walk::Offsets at = walk(i);
    results[at.first] = f(left[at.second], right[at.third]);
  });
  return y;
}

}  // namespace caffe::kernels::cuda
