#include <cfloat>

#include "kernels/cuda/blocks/reduce.hpp"
#include "kernels/cuda/images.hpp"
#include "kernels/pooling.hpp"

namespace caffe::kernels::cuda {
namespace {

// Calls visit(row, column) for each input position in the window of `output`, in row-major order.
template <typename Visitor>
DOPPIO_ON_GPU void ForWindow(const PoolingGeometry& geometry, const Pixel& output, Visitor visit) {
  const int64_t last_row = geometry.rows.Last(output.row);
  const int64_t first_column = geometry.columns.First(output.column);
  const int64_t last_column = geometry.columns.Last(output.column);
  for (int64_t row = geometry.rows.First(output.row); row < last_row; ++row) {
    for (int64_t column = first_column; column < last_column; ++column) {
      visit(row, column);
    }
  }
}

// The windows [first, last) that cover a position.
struct Covering {
  DOPPIO_ON_GPU Covering(const PoolingAxis& axis, int64_t position) {
    const int64_t padded = position + axis.pad;
    first = padded < axis.kernel ? 0 : (padded - axis.kernel) / axis.stride + 1;
    last = padded / axis.stride < axis.output ? padded / axis.stride + 1 : axis.output;
  }

  int64_t first;
  int64_t last;
};

// Calls visit(row, column) for each output position whose window holds `input`.
template <typename Visitor>
DOPPIO_ON_GPU void ForWindowsOver(const PoolingGeometry& geometry, const Pixel& input,
                                  Visitor visit) {
  const Covering rows(geometry.rows, input.row);
  const Covering columns(geometry.columns, input.column);
  for (int64_t row = rows.first; row < rows.last; ++row) {
    for (int64_t column = columns.first; column < columns.last; ++column) {
      visit(row, column);
    }
  }
}

template <typename T, int kWidth>
void MaxPoolPacks(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                  const Maximum& result) {
  using Choices = Pack<int32_t, kWidth>;
  const PackedImages<T, kWidth> from(context, x);
  const PackedImages<T, kWidth> to(context, result.value);
  Choices* const choices = Packs<int32_t, kWidth>(context, result.choice);
  ForEachPixel(context, to.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    Pack<T, kWidth> best;
    Choices choice;
    for (int lane = 0; lane < kWidth; ++lane) {
      best[lane] = -FLT_MAX;
      choice[lane] = -1;
    }
    ForWindow(geometry, at, [&](int64_t row, int64_t column) {
      const Pack<T, kWidth> values = from.Load(at, row, column);
      for (int lane = 0; lane < kWidth; ++lane) {
        if (values[lane] > best[lane]) {
          best[lane] = values[lane];
          choice[lane] = row * geometry.columns.input + column;
        }
      }
    });
    to.Store(at, best);
    if (choices != nullptr) {
      choices[to.IndexOf(at, at.row, at.column)] = choice;
    }
  });
}

template <typename T>
Maximum MaxPool(const Context& context, const PoolingGeometry& geometry, const Tensor& any_x,
                bool with_choice) {
  const Tensor x = context.ChannelsLast(any_x);
  const Shape shape = geometry.OutputShape(x.shape());
  Maximum result = {EmptyImages(context, shape, x.type()),
                    with_choice ? EmptyImages(context, shape, ElementType::kInt32) : Tensor()};
  VisitPackWidth<T>(x.size(1), {&x}, {}, [&](auto width) {
    MaxPoolPacks<T, decltype(width)::value>(context, geometry, x, result);
  });
  return result;
}

template <typename T>
Maximum StochasticPool(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                       Random stream) {
  const Shape shape = geometry.OutputShape(x.shape());
  Maximum result = {EmptyImages(context, shape, x.type()),
                    EmptyImages(context, shape, ElementType::kInt32)};
  const Images<T> from(context, x);
  const Images<T> values(context, result.value);
  const Images<int32_t> choices(context, result.choice);
  const int64_t channels = shape[1];
  ForEachPixel(context, shape, [=] DOPPIO_ON_GPU(const Pixel& at) {
    double total = 0;
    ForWindow(geometry, at, [&](int64_t row, int64_t column) { total += from(at, row, column); });
    const int64_t line = (at.item * channels + at.channel) * geometry.rows.output + at.row;
    const double threshold =
        total * stream.Skipped(line * geometry.columns.output + at.column).Uniform();
    double running = 0;
    values[at] = 0;
    choices[at] = -1;
    ForWindow(geometry, at, [&](int64_t row, int64_t column) {
      running += from(at, row, column);
      if (choices[at] < 0 && running >= threshold) {
        values[at] = from(at, row, column);
        choices[at] = row * geometry.columns.input + column;
      }
    });
  });
  return result;
}

template <typename T>
Tensor ExpectedPool(const Context& context, const PoolingGeometry& geometry, const Tensor& x) {
  Tensor y = EmptyImages(context, geometry.OutputShape(x.shape()), x.type());
  const Images<T> from(context, x);
  const Images<T> to(context, y);
  ForEachPixel(context, y.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    double sum = 0;
    double squares = 0;
    ForWindow(geometry, at, [&](int64_t row, int64_t column) {
      const T value = from(at, row, column);
      sum += value;
      squares += value * value;
    });
    to[at] = sum > 0 ? squares / sum : 0;
  });
  return y;
}

template <typename T, int kWidth>
void UnpoolPacks(const Context& context, const PoolingGeometry& geometry, const Tensor& dy,
                 const Tensor& choice, const Tensor& dx) {
  using Choices = Pack<int32_t, kWidth>;
  const PackedImages<T, kWidth> from(context, dy);
  const Choices* const choices = Packs<int32_t, kWidth>(context, choice);
  const PackedImages<T, kWidth> to(context, dx);
  ForEachPixel(context, to.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    const int64_t position = at.row * geometry.columns.input + at.column;
    Pack<T, kWidth> sum = {};
    ForWindowsOver(geometry, at, [&](int64_t row, int64_t column) {
      const Pack<T, kWidth> values = from.Load(at, row, column);
      const Choices chosen = choices[from.IndexOf(at, row, column)];
      for (int lane = 0; lane < kWidth; ++lane) {
        sum[lane] += chosen[lane] == position ? values[lane] : 0;
      }
    });
    to.Store(at, sum);
  });
}

template <typename T>
Tensor Unpool(const Context& context, const PoolingGeometry& geometry, const Tensor& any_dy,
              const Tensor& any_choice) {
  const Tensor dy = context.ChannelsLast(any_dy);
  const Tensor choice = context.ChannelsLast(any_choice);
  Tensor dx = EmptyImages(context, geometry.InputShape(dy.shape()), dy.type());
  VisitPackWidth<T>(dy.size(1), {&dy}, {&choice}, [&](auto width) {
    UnpoolPacks<T, decltype(width)::value>(context, geometry, dy, choice, dx);
  });
  return dx;
}

template <typename T, int kWidth>
void AveragePoolPacks(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                      const Tensor& y) {
  const PackedImages<T, kWidth> from(context, x);
  const PackedImages<T, kWidth> to(context, y);
  ForEachPixel(context, to.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    Pack<double, kWidth> sum = {};
    ForWindow(geometry, at, [&](int64_t row, int64_t column) {
      const Pack<T, kWidth> values = from.Load(at, row, column);
      for (int lane = 0; lane < kWidth; ++lane) {
        sum[lane] += values[lane];
      }
    });
    Pack<T, kWidth> mean;
    for (int lane = 0; lane < kWidth; ++lane) {
      mean[lane] =
          sum[lane] / (geometry.rows.Divisor(at.row) * geometry.columns.Divisor(at.column));
    }
    to.Store(at, mean);
  });
}

bool IsOneWholeWindow(const PoolingAxis& axis) {
  return axis.output == 1 && axis.Last(0) == axis.input;
}

// Where the one window holds all the pixels, a team of threads shares it.
template <typename T, int kWidth>
void GlobalPoolPacks(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                     const Tensor& y) {
  using V = Pack<T, kWidth>;
  const Held<T, kWidth> from(context, x);
  V* const to = Packs<T, kWidth>(context, y);
  const int64_t columns = x.size(1) / kWidth;
  const int64_t pixels = x.shape().count(2);
  const T divisor = geometry.rows.Divisor(0) * geometry.columns.Divisor(0);
  Reduce<Sum<V>>(
      context, {x.size(0) * columns, pixels, false},
      [=] DOPPIO_ON_GPU(int64_t line, int64_t pixel) {
        return from.Load((line / columns * pixels + pixel) * columns + line % columns);
      },
      [=] DOPPIO_ON_GPU(int64_t line, V sum) {
        for (int lane = 0; lane < kWidth; ++lane) {
          sum[lane] /= divisor;
        }
        to[line] = sum;
      });
}

template <typename T>
Tensor AveragePool(const Context& context, const PoolingGeometry& geometry, const Tensor& any_x) {
  const Tensor x = context.ChannelsLast(any_x);
  Tensor y = EmptyImages(context, geometry.OutputShape(x.shape()), ValueTypeOf(x));
  const bool global = IsOneWholeWindow(geometry.rows) && IsOneWholeWindow(geometry.columns);
  VisitPackWidth<T>(x.size(1), {&x, &y}, {}, [&](auto width) {
    constexpr int kWidth = decltype(width)::value;
    (global ? GlobalPoolPacks<T, kWidth> : AveragePoolPacks<T, kWidth>)(context, geometry, x, y);
  });
  return y;
}

template <typename T, int kWidth>
void SpreadAveragePacks(const Context& context, const PoolingGeometry& geometry, const Tensor& dy,
                        const Tensor& dx) {
  const PackedImages<T, kWidth> from(context, dy);
  const PackedImages<T, kWidth> to(context, dx);
  ForEachPixel(context, to.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    Pack<T, kWidth> sum = {};
    ForWindowsOver(geometry, at, [&](int64_t row, int64_t column) {
      const Pack<T, kWidth> values = from.Load(at, row, column);
      const T divisor = geometry.rows.Divisor(row) * geometry.columns.Divisor(column);
      for (int lane = 0; lane < kWidth; ++lane) {
        sum[lane] += values[lane] / divisor;
      }
    });
    to.Store(at, sum);
  });
}

template <typename T>
Tensor AveragePoolGradient(const Context& context, const PoolingGeometry& geometry,
                           const Tensor& any_dy) {
  const Tensor dy = context.ChannelsLast(any_dy);
  Tensor dx = EmptyImages(context, geometry.InputShape(dy.shape()), dy.type());
  VisitPackWidth<T>(dy.size(1), {&dy}, {}, [&](auto width) {
    SpreadAveragePacks<T, decltype(width)::value>(context, geometry, dy, dx);
  });
  return dx;
}

}  // namespace

DOPPIO_CUDA_KERNEL(MaxPool);
DOPPIO_CUDA_KERNEL(StochasticPool);
DOPPIO_CUDA_KERNEL(ExpectedPool);
DOPPIO_CUDA_KERNEL(Unpool);
DOPPIO_CUDA_KERNEL(AveragePool);
DOPPIO_CUDA_KERNEL(AveragePoolGradient);

}  // namespace caffe::kernels::cuda
