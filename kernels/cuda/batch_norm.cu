// Channels-last, x is a matrix with a column for each channel.
#include "kernels/batch_norm.hpp"
#include "kernels/cuda/finish.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels::cuda {
namespace {

// In one pass. The sums are of distances from the first row, with at least twice the bits of x,
// which keeps them from cancelling even where that row lies far out.
template <typename T, int kWidth>
Moments MomentsOfPacks(const Context& context, const Tensor& x) {
  using V = Pack<T, kWidth>;
  using Precise = std::conditional_t<kWidth == kNarrowWidth, float, double>;
  using Sums = Pair<Precise>;
  const auto each = [&] { return context.Empty({x.size(1)}, ValueTypeOf(x)); };
  Moments moments = {each(), each(), each()};
  const Held<T, kWidth> from(context, x);
  T* const means = Elements<T>(context, moments.mean);
  T* const variances = Elements<T>(context, moments.variance);
  T* const rests = Elements<T>(context, moments.mean_correction);
  const int64_t columns = x.size(1) / kWidth;
  const int64_t rows = x.count() / x.size(1);
  const double share = 1.0 / rows;
  SumColumns<Sums, kWidth>(
      context, rows, columns,
      [=] DOPPIO_ON_GPU(const ColumnPart& part) {
        const V origin = from.Load(part.column);
        Pack<Sums, kWidth> sums = {};
        part.ForRows<8>([&](int64_t row) { return from.Fetch(row * columns + part.column); },
                        [&](int64_t /*row*/, const typename Held<T, kWidth>::Fetched& fetched) {
                          const V values = from.Open(fetched);
                          for (int lane = 0; lane < kWidth; ++lane) {
                            const Precise distance = Precise{values[lane]} - origin[lane];
                            sums[lane] = sums[lane] + Sums{distance, distance * distance};
                          }
                        });
        return sums;
      },
      [=] DOPPIO_ON_GPU(int64_t channel, const Sums& sums) {
        const double distance = sums.first * share;
        const double mean = from.Repeated(channel)[0] + distance;
        const double variance = sums.second * share - distance * distance;
        means[channel] = mean;
        rests[channel] = mean - static_cast<T>(mean);
        variances[channel] = variance < 0 ? 0 : variance;
      });
  return moments;
}

template <typename T>
Moments ChannelMoments(const Context& context, const Tensor& any_x) {
  if (any_x.count() == 0) {
    return kernels::ChannelMoments.Reference(context,
                                             kernels::StoredAs(context, any_x, ElementTypeOf<T>()));
  }
  const Tensor x = context.ChannelsLast(any_x);
  Moments moments;
  VisitPackWidth<T>(x.size(1), {&x}, {}, [&](auto width) {
    moments = MomentsOfPacks<T, decltype(width)::value>(context, x);
  });
  return moments;
}

template <typename T>
RunningSums NextRunningSums(const Context& context, const RunningSums& sums, double fraction,
                            const Tensor& mean, const Tensor& variance, double unbias) {
  const Tensor plain[] = {context.Plain(sums.mean), context.Plain(sums.variance),
                          context.Plain(mean), context.Plain(variance)};
  RunningSums next = {context.EmptyLike(plain[0]), context.EmptyLike(plain[1]),
                      context.EmptyLike(sums.total)};
  const T* const mean_sums = Elements<T>(context, plain[0]);
  const T* const variance_sums = Elements<T>(context, plain[1]);
  const T* const means = Elements<T>(context, plain[2]);
  const T* const variances = Elements<T>(context, plain[3]);
  const T* const total = Elements<T>(context, sums.total);
  T* const next_means = Elements<T>(context, next.mean);
  T* const next_variances = Elements<T>(context, next.variance);
  T* const next_total = Elements<T>(context, next.total);
  const int64_t channels = mean.count();
  // The last thread writes the total.
  ForEach(context, channels + 1, [=] DOPPIO_ON_GPU(int64_t i) {
    const T after = static_cast<T>(fraction) * *total + 1;
    if (i == channels) {
      *next_total = after;
      return;
    }
    const double keep = *total == 0 ? 0 : (after - 1.0) / *total;
    next_means[i] = keep * mean_sums[i] + means[i];
    next_variances[i] = keep * variance_sums[i] + unbias * variances[i];
  });
  return next;
}

template <typename T>
Tensor BatchNorm(const Context& context, const Tensor& x, const Standardization& by,
                 const Epilogue& epilogue) {
  return Finished<T>(context, context.ChannelsLast(x), by, epilogue,
                     context.Empty(x.shape(), x.type(), Layout::kChannelsLast));
}

// What the gradient's two passes read and write.
template <typename T, int kWidth>
struct BatchNormBackward {
  using V = Pack<T, kWidth>;
  struct Row {
    typename Held<T, kWidth>::Fetched x;
    typename Held<T, kWidth>::Fetched dy;
    typename Held<T, kWidth>::Fetched y;
  };

  // The gradient of the activation's argument.
  DOPPIO_IN_BLOCK V BeforeActivation(const V& at, V gradient) const {
    for (int lane = 0; lane < kWidth; ++lane) {
      gradient[lane] *= maps.rectifier.Derivative(at[lane]);
    }
    return gradient;
  }

  // The sums of that gradient, and of its product with x - mean. Given y, it also writes the
  // gradient, which is the addend's.
  template <bool kHasY>
  DOPPIO_IN_BLOCK Pack<Pair<T>, kWidth> Sum(const ColumnPart& part) const {
    const ChannelMap<T, kWidth> map = maps[part.column];
    Pack<Pair<T>, kWidth> sums = {};
    part.ForRows(
        [&](int64_t row) {
          const int64_t i = row * columns + part.column;
          return Row{x.Fetch(i), dy.Fetch(i), kHasY ? y.Fetch(i) : decltype(Row::y){}};
        },
        [&](int64_t row, const Row& fetched) {
          const V centred = map.Centred(x.Open(fetched.x));
          const V gradient = BeforeActivation(kHasY ? y.Open(fetched.y) : map.OfCentred(centred),
                                              dy.Open(fetched.dy));
          for (int lane = 0; lane < kWidth; ++lane) {
            sums[lane] = sums[lane] + Pair<T>{gradient[lane], gradient[lane] * centred[lane]};
          }
          if constexpr (kHasY) {
            d_addend.Store(row * columns + part.column, gradient);
          }
        });
    return sums;
  }

  DOPPIO_IN_BLOCK void WriteSums(int64_t channel, Pair<T> sums) const {
    const auto of_channel = [&](const V* term) {
      return reinterpret_cast<const T*>(term)[channel];
    };
    const T rest = maps.mean_correction != nullptr ? of_channel(maps.mean_correction) : 0;
    d_shift[channel] = sums.first;
    d_scale[channel] = (sums.second - rest * sums.first) * of_channel(maps.inverse_deviation);
  }

  // Takes out the parts of the gradient that would only move the mean or the variance.
  DOPPIO_IN_BLOCK void Differentiate(const ColumnPart& part) const {
    const ChannelMap<T, kWidth> map = maps[part.column];
    V slope = {};
    V constant = {};
    if (share != 0) {
      const V inverse = maps.inverse_deviation[part.column];
      const V rest = maps.At(maps.mean_correction, part.column, 0);
      slope = reinterpret_cast<const V*>(d_scale)[part.column];
      constant = reinterpret_cast<const V*>(d_shift)[part.column];
      for (int lane = 0; lane < kWidth; ++lane) {
        slope[lane] *= share * inverse[lane];
        constant[lane] = share * constant[lane] - rest[lane] * slope[lane];
      }
    }
    const Held<T, kWidth> from = y.defined() ? d_addend : dy;
    part.ForRows(
        [&](int64_t row) {
          const int64_t i = row * columns + part.column;
          return Row{x.Fetch(i), from.Fetch(i), {}};
        },
        [&](int64_t row, const Row& fetched) {
          const V centred = map.Centred(x.Open(fetched.x));
          V gradient = from.Open(fetched.dy);
          if (!y.defined()) {
            gradient = BeforeActivation(map.OfCentred(centred), gradient);
          }
          for (int lane = 0; lane < kWidth; ++lane) {
            const T absorbed = share != 0 ? centred[lane] * slope[lane] + constant[lane] : 0;
            gradient[lane] = map.gain[lane] * (gradient[lane] - absorbed);
          }
          dx.Store(row * columns + part.column, gradient);
        });
  }

  ChannelMaps<T, kWidth> maps;
  Held<T, kWidth> x;
  Held<T, kWidth> y;
  Held<T, kWidth> dy;
  Held<T, kWidth> dx;
  Held<T, kWidth> d_addend;
  T* d_scale;
  T* d_shift;
  int64_t columns;
  T share;  // Of a row in the statistics.
};

template <typename T, int kWidth>
BatchNormGradients GradientOfPacks(const Context& context, const Tensor& x,
                                   const Standardization& by, const Epilogue& epilogue,
                                   const Tensor& y, const Tensor& dy) {
  const auto like_x = [&] { return context.Empty(x.shape(), x.type(), Layout::kChannelsLast); };
  const auto each = [&] { return context.Empty({x.size(1)}, ValueTypeOf(x)); };
  BatchNormGradients gradients = {like_x(), {{each(), each()}, y.defined() ? like_x() : Tensor()}};
  const int64_t rows = x.count() / x.size(1);
  const BatchNormBackward<T, kWidth> pass = {{context, by, epilogue},
                                             {context, x},
                                             {context, y},
                                             {context, dy},
                                             {context, gradients.dx},
                                             {context, gradients.epilogue.addend},
                                             Elements<T>(context, gradients.epilogue.affine.scale),
                                             Elements<T>(context, gradients.epilogue.affine.shift),
                                             x.size(1) / kWidth,
                                             by.of_batch ? T{1} / rows : 0};
  SumColumns<Pair<T>, kWidth>(
      context, rows, pass.columns,
      [=] DOPPIO_ON_GPU(const ColumnPart& part) {
        return pass.y.defined() ? pass.template Sum<true>(part) : pass.template Sum<false>(part);
      },
      [=] DOPPIO_ON_GPU(int64_t channel, Pair<T> sums) { pass.WriteSums(channel, sums); });
  ForEachColumn(context, rows, pass.columns,
                [=] DOPPIO_ON_GPU(const ColumnPart& part) { pass.Differentiate(part); });
  return gradients;
}

template <typename T>
BatchNormGradients BatchNormGradient(const Context& context, const Tensor& any_x,
                                     const Standardization& by, const Epilogue& epilogue,
                                     const Tensor& any_y, const Tensor& any_dy) {
  if (!IsRectifier(epilogue.activation) || any_x.count() == 0) {
    const auto wide = [&](const Tensor& x) {
      return kernels::StoredAs(context, x, ElementTypeOf<T>());
    };
    BatchNormGradients gradients = kernels::BatchNormGradient.Reference(
        context, wide(any_x), by, epilogue, wide(any_y), wide(any_dy));
    gradients.dx = kernels::StoredAs(context, gradients.dx, any_x.type());
    gradients.epilogue.addend =
        any_y.defined() ? kernels::StoredAs(context, gradients.epilogue.addend, any_x.type())
                        : Tensor();
    return gradients;
  }
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor y = any_y.defined() ? context.ChannelsLast(any_y) : Tensor();
  const Tensor dy = context.ChannelsLast(any_dy);
  BatchNormGradients gradients;
  VisitPackWidth<T>(x.size(1), {&x, &y, &dy},
                    {&by.mean, &by.mean_correction, &by.inverse_deviation, &epilogue.affine.scale,
                     &epilogue.affine.shift},
                    [&](auto width) {
                      gradients = GradientOfPacks<T, decltype(width)::value>(context, x, by,
                                                                             epilogue, y, dy);
                    });
  return gradients;
}

}  // namespace

DOPPIO_CUDA_KERNEL(ChannelMoments);
DOPPIO_CUDA_KERNEL(NextRunningSums);
DOPPIO_CUDA_KERNEL(BatchNorm);
DOPPIO_CUDA_KERNEL(BatchNormGradient);

}  // namespace caffe::kernels::cuda
