// The pass that applies an epilogue to a channels-last tensor, after a product or as BatchNorm.
#pragma once

#include <numeric>

#include "kernels/batch_norm.hpp"
#include "kernels/chain.hpp"
#include "kernels/cuda/blocks/columns.hpp"
#include "kernels/cuda/held.hpp"

namespace caffe::kernels::cuda {

// Whether the pass applies this activation itself: none, or a ReLU that keeps signs.
inline bool IsRectifier(const Elementwise& f) {
  return f.kind == Elementwise::kIdentity || (f.kind == Elementwise::kRelu && f.a >= 0);
}

// Such an activation. The identity has a slope of 1.
template <typename T>
struct Rectifier {
  DOPPIO_PORTABLE T Value(T x) const { return !(x < 0) ? x : slope == 0 ? 0 : slope * x; }
  DOPPIO_PORTABLE T Derivative(T at) const { return at > 0 ? 1 : slope; }

  T slope;
};

// A standardisation, a scale and a shift of kWidth channels: (x - mean) * gain + offset.
template <typename T, int kWidth>
struct ChannelMap {
  using V = Pack<T, kWidth>;

  DOPPIO_PORTABLE V Centred(V x) const {
    for (int lane = 0; lane < kWidth; ++lane) {
      x[lane] -= mean[lane];
    }
    return x;
  }
  DOPPIO_PORTABLE V OfCentred(V x) const {
    for (int lane = 0; lane < kWidth; ++lane) {
      x[lane] = x[lane] * gain[lane] + offset[lane];
    }
    return x;
  }

  V mean;
  V gain;
  V offset;
};

// Those of all channels, and the activation. A term that is null is left out.
template <typename T, int kWidth>
struct ChannelMaps {
  using V = Pack<T, kWidth>;

  // The tensors are plain, and outlive the launch.
  ChannelMaps(const Context& context, const Standardization& by, const Epilogue& epilogue)
      : mean(Packs<T, kWidth>(context, by.mean)),
        mean_correction(Packs<T, kWidth>(context, by.mean_correction)),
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

  DOPPIO_PORTABLE ChannelMap<T, kWidth> operator[](int64_t column) const {
    ChannelMap<T, kWidth> map = {At(mean, column, 0), At(scale, column, 1), At(shift, column, 0)};
    const V inverse = At(inverse_deviation, column, 1);
    const V rest = At(mean_correction, column, 0);
    for (int lane = 0; lane < kWidth; ++lane) {
      map.gain[lane] *= inverse[lane];
      map.offset[lane] -= mean_correction != nullptr ? rest[lane] * map.gain[lane] : 0;
    }
    return map;
  }

  const V* mean;
  const V* mean_correction;
  const V* inverse_deviation;
  const V* scale;
  const V* shift;
  Rectifier<T> rectifier;
};

// `pitch` is the distance between the pixels of y.
template <typename T, int kWidth>
void FinishPacks(const Context& context, const Tensor& x, const Standardization& by,
                 const Epilogue& epilogue, const Tensor& y, int64_t pitch) {
  using V = Pack<T, kWidth>;
  using Fetched = typename Held<T, kWidth>::Fetched;
  const ChannelMaps<T, kWidth> maps(context, by, epilogue);
  const Held<T, kWidth> from(context, x);
  const Held<T, kWidth> addend(context, epilogue.addend);
  const Held<T, kWidth> to(context, y);
  const int64_t columns = x.size(1) / kWidth;
  const int64_t rows = x.shape().With(1, 1).count();
  const int64_t step = pitch / kWidth;
  ForEachColumn(context, rows, columns, [=] DOPPIO_ON_GPU(const ColumnPart& part) {
    const ChannelMap<T, kWidth> map = maps[part.column];
    part.ForRows(
        [&](int64_t row) {
          const int64_t i = row * columns + part.column;
          return Pair<Fetched>{from.Fetch(i), addend.defined() ? addend.Fetch(i) : Fetched{}};
        },
        [&](int64_t row, const Pair<Fetched>& fetched) {
          V value = map.OfCentred(map.Centred(from.Open(fetched.first)));
          const V added = addend.Open(fetched.second);
          for (int lane = 0; lane < kWidth; ++lane) {
            value[lane] = maps.rectifier.Value(value[lane] + added[lane]);
          }
          to.Store(row * step + part.column, value);
        });
  });
}

// epilogue(standardization(x)), where any part of `by` may be undefined. x is channels-last, and so
// is `scratch`, which has the type of the result, may be written to, and may be x itself.
template <typename T>
Tensor Finished(const Context& context, const Tensor& x, const Standardization& by,
                const Epilogue& epilogue, const Tensor& scratch) {
  const bool fuses = IsRectifier(epilogue.activation);
  Epilogue fused = fuses ? epilogue : epilogue.Linear();
  fused.addend = fused.addend.defined() ? context.ChannelsLast(fused.addend) : Tensor();
  const bool placed = fused.destination.defined() && fused.destination.type() == scratch.type();
  const Tensor& y = placed ? fused.destination : scratch;
  const int64_t pitch = placed ? y.strides()[y.rank() - 1] : y.size(1);
  VisitPackWidth<T>(
      std::gcd(x.size(1), pitch), {&x, &y, &fused.addend},
      {&by.mean, &by.mean_correction, &by.inverse_deviation, &fused.affine.scale,
       &fused.affine.shift},
      [&](auto width) { FinishPacks<T, decltype(width)::value>(context, x, by, fused, y, pitch); });
  if (fuses) {
    return y;
  }
  const Chain activation = {{{{ChainStep::kMap, epilogue.activation}, 0, 0}}, {1}};
  return kernels::RunChain(context, activation, {y})[0];
}

// Applies the epilogue, its rounding included, to what a library's product gave. That is
// channels-last, and may be written to.
template <typename T>
Tensor FinishedProduct(const Context& context, const Tensor& y, const Epilogue& epilogue) {
  const ElementType type =
      epilogue.rounding == kToBfloat16 ? ElementType::kBFloat16 : ValueTypeOf(y);
  if (!epilogue.affine.scale.defined() && !epilogue.affine.shift.defined() &&
      !epilogue.addend.defined() && epilogue.activation.kind == Elementwise::kIdentity) {
    return kernels::StoredAs(context, y, type);
  }
  const Tensor dense = context.ChannelsLast(y);
  return Finished<T>(
      context, dense, {}, epilogue,
      y.type() == type ? dense : context.Empty(y.shape(), type, Layout::kChannelsLast));
}

}  // namespace caffe::kernels::cuda
