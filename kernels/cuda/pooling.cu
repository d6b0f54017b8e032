#include <cfloat>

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

template <typename T>
Maximum MaxPool(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                bool with_choice) {
  const Shape shape = geometry.OutputShape(x.shape());
  Maximum result = {
      EmptyImages(context, shape, x.type()),
      EmptyImages(context, with_choice ? shape : Shape{0, 0, 0, 0}, ElementType::kInt32)};
  const Images<T> from(context, x);
  const Images<T> values(context, result.value);
  const Images<int32_t> choices(context, result.choice);
  ForEachPixel(context, shape, [=] DOPPIO_ON_GPU(const Pixel& at) {
    T best = -FLT_MAX;
    int32_t choice = -1;
    ForWindow(geometry, at, [&](int64_t row, int64_t column) {
      if (const T value = from(at, row, column); value > best) {
        best = value;
        choice = row * geometry.columns.input + column;
      }
    });
    values[at] = best;
    if (with_choice) {
      choices[at] = choice;
    }
  });
  return {result.value, with_choice ? result.choice : Tensor()};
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

template <typename T>
Tensor Unpool(const Context& context, const PoolingGeometry& geometry, const Tensor& dy,
              const Tensor& choice) {
  Tensor dx = EmptyImages(context, geometry.InputShape(dy.shape()), dy.type());
  const Images<T> from(context, dy);
  const Images<int32_t> choices(context, choice);
  const Images<T> to(context, dx);
  ForEachPixel(context, dx.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    const int64_t position = at.row * geometry.columns.input + at.column;
    T sum = 0;
    ForWindowsOver(geometry, at, [&](int64_t row, int64_t column) {
      sum += choices(at, row, column) == position ? from(at, row, column) : 0;
    });
    to[at] = sum;
  });
  return dx;
}

template <typename T>
Tensor AveragePool(const Context& context, const PoolingGeometry& geometry, const Tensor& x) {
  Tensor y = EmptyImages(context, geometry.OutputShape(x.shape()), x.type());
  const Images<T> from(context, x);
  const Images<T> to(context, y);
  ForEachPixel(context, y.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    double sum = 0;
    ForWindow(geometry, at, [&](int64_t row, int64_t column) { sum += from(at, row, column); });
    to[at] = sum / (geometry.rows.Divisor(at.row) * geometry.columns.Divisor(at.column));
  });
  return y;
}

template <typename T>
Tensor AveragePoolGradient(const Context& context, const PoolingGeometry& geometry,
                           const Tensor& dy) {
  Tensor dx = EmptyImages(context, geometry.InputShape(dy.shape()), dy.type());
  const Images<T> from(context, dy);
  const Images<T> to(context, dx);
  ForEachPixel(context, dx.shape(), [=] DOPPIO_ON_GPU(const Pixel& at) {
    T sum = 0;
    ForWindowsOver(geometry, at, [&](int64_t row, int64_t column) {
      sum +=
          from(at, row, column) / (geometry.rows.Divisor(row) * geometry.columns.Divisor(column));
    });
    to[at] = sum;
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
