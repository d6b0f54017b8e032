// The pass that applies an epilogue to a channels-last tensor, after a convolution or as BatchNorm.
#pragma once

#include "kernels/batch_norm.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/scalar_functors.hpp"

namespace caffe::kernels::cuda {

// Whether the pass applies this activation itself: none, or a ReLU that keeps signs.
inline bool IsRectifier(const Elementwise& f) {
  return f.kind == Elementwise::kIdentity || (f.kind == Elementwise::kRelu && f.a >= 0);
}

// What is done to each channel, kWidth channels at a time. A term that is null is left out.
template <typename T, int kWidth>
struct ChannelMaps {
  using V = Pack<T, kWidth>;

  // The tensors are plain, and outlive the launch.
  ChannelMaps(const Context& context, const Standardization& by, const Epilogue& epilogue)
      : mean(Packs<T, kWidth>(context, by.mean)),
        mean_rest(Packs<T, kWidth>(context, by.mean_rest)),
        inverse_deviation(Packs<T, kWidth>(context, by.inverse_deviation)),
        scale(Packs<T, kWidth>(context, epilogue.affine.scale)),
        shift(Packs<T, kWidth>(context, epilogue.affine.shift)),
        rectifier{static_cast<T>(
            epilogue.activation.kind == Elementwise::kRelu ? epilogue.activation.a : 1)} {}

  DOPPIO_PORTABLE static V At(const V* term, int64_t column, T absent) {
    if (term != nullptr) {
      return term[column];
    }
    V same;
    for (int lane = 0; lane < kWidth; ++lane) {
      same[lane] = absent;
    }
    return same;
  }

  DOPPIO_PORTABLE V Standardized(V x, int64_t column) const {
    const V centre = At(mean, column, 0);
    const V rest = At(mean_rest, column, 0);
    const V gain = At(inverse_deviation, column, 1);
    for (int lane = 0; lane < kWidth; ++lane) {
      x[lane] = (x[lane] - centre[lane] - rest[lane]) * gain[lane];
    }
    return x;
  }

  DOPPIO_PORTABLE V Affine(V x, int64_t column) const {
    const V gain = At(scale, column, 1);
    const V offset = At(shift, column, 0);
    for (int lane = 0; lane < kWidth; ++lane) {
      x[lane] = x[lane] * gain[lane] + offset[lane];
    }
    return x;
  }

  const V* mean;
  const V* mean_rest;
  const V* inverse_deviation;
  const V* scale;
  const V* shift;
  scalar::ReluFunctor<T, true> rectifier;
};

// Whether the channels of x, and of all that goes with it, come in whole packs.
template <typename T>
bool ChannelsFillPacks(const Tensor& x, const Standardization& by, const Epilogue& epilogue) {
  return FillsPacks<T>(x.size(1),
                       {&x, &by.mean, &by.mean_rest, &by.inverse_deviation, &epilogue.affine.scale,
                        &epilogue.affine.shift, &epilogue.addend});
}

template <typename T, int kWidth>
void FinishPacks(const Context& context, const Tensor& x, const Standardization& by,
                 const Epilogue& epilogue, const Tensor& y) {
  using V = Pack<T, kWidth>;
  const ChannelMaps<T, kWidth> maps(context, by, epilogue);
  const V* const from = Packs<T, kWidth>(context, x);
  const V* const addend = Packs<T, kWidth>(context, epilogue.addend);
  V* const to = Packs<T, kWidth>(context, y);
  const int64_t columns = x.size(1) / kWidth;
  ForEach(context, x.count() / kWidth, [=] DOPPIO_ON_GPU(int64_t i) {
    const int64_t column = i % columns;
    V value = maps.Affine(maps.Standardized(from[i], column), column);
    const V added = maps.At(addend, i, 0);
    for (int lane = 0; lane < kWidth; ++lane) {
      value[lane] = maps.rectifier.Value(value[lane] + added[lane]);
    }
    to[i] = value;
  });
}

// epilogue(standardization(x)), where any part of `by` may be undefined. x is channels-last, and
// so is `scratch`, which is written to and may be x itself.
template <typename T>
Tensor Finished(const Context& context, const Tensor& x, const Standardization& by,
                const Epilogue& epilogue, const Tensor& scratch) {
  const bool fuses = IsRectifier(epilogue.activation);
  Epilogue fused = fuses ? epilogue : epilogue.Linear();
  fused.addend = fused.addend.defined() ? context.ChannelsLast(fused.addend) : Tensor();
  if (ChannelsFillPacks<T>(x, by, fused)) {
    FinishPacks<T, kWidest<T>>(context, x, by, fused, scratch);
  } else {
    FinishPacks<T, 1>(context, x, by, fused, scratch);
  }
  return fuses ? scratch : kernels::Map(context, epilogue.activation, scratch);
}

}  // namespace caffe::kernels::cuda
