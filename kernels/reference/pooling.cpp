#include "kernels/pooling.hpp"

#include <cfloat>

#include "base/threads.hpp"
#include "base/visit_type.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// One window of a plain tensor.
struct PoolingWindow {
  const PoolingGeometry& geometry;
  int64_t output;  // Its offset in the output.
  int64_t row;
  int64_t column;

  // Calls visit(position in the plane) in row-major order.
  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (int64_t h = geometry.rows.First(row); h < geometry.rows.Last(row); ++h) {
      for (int64_t w = geometry.columns.First(column); w < geometry.columns.Last(column); ++w) {
        visit(h * geometry.columns.input + w);
      }
    }
  }

  int64_t Divisor() const { return geometry.rows.Divisor(row) * geometry.columns.Divisor(column); }
};

// Calls body(window, the window's input plane, its output element).
template <typename Body>
void ForEachWindow(const PoolingGeometry& geometry, const Tensor& input, const Tensor& output,
                   Body body) {
  const int64_t inputs = input.shape().count(2);
  VisitReal(input.type(), [&](auto zero) {
    auto* const x = input.data<decltype(zero)>();
    auto* const y = output.data<decltype(zero)>();
    ParallelFor(input.shape().count(0, 2), inputs, [&](int64_t begin, int64_t end) {
      int64_t index = begin * output.shape().count(2);
      for (int64_t plane = begin * inputs; plane < end * inputs; plane += inputs) {
        for (int64_t row = 0; row < geometry.rows.output; ++row) {
          for (int64_t column = 0; column < geometry.columns.output; ++column, ++index) {
            body(PoolingWindow{geometry, index, row, column}, x + plane, y[index]);
          }
        }
      }
    });
  });
}

Maximum NothingChosen(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                      double value) {
  const Shape shape = geometry.OutputShape(x.shape());
  return {context.Full(shape, x.type(), value), context.Full(shape, ElementType::kInt32, -1)};
}

Maximum MaxPool(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                bool /*with_choice*/) {
  Maximum result = NothingChosen(context, geometry, x, -FLT_MAX);
  auto* const choice = result.choice.data<int32_t>();
  ForEachWindow(geometry, context.Plain(x), result.value,
                [&](const PoolingWindow& window, const auto* plane, auto& best) {
                  window.ForEach([&](int64_t position) {
                    if (plane[position] > best) {
                      best = plane[position];
                      choice[window.output] = position;
                    }
                  });
                });
  return result;
}

Maximum StochasticPool(const Context& context, const PoolingGeometry& geometry, const Tensor& x,
                       Random stream) {
  Maximum result = NothingChosen(context, geometry, x, 0);
  auto* const choice = result.choice.data<int32_t>();
  ForEachWindow(geometry, context.Plain(x), result.value,
                [&](const PoolingWindow& window, const auto* plane, auto& drawn) {
                  double total = 0;
                  window.ForEach([&](int64_t position) { total += plane[position]; });
                  const double threshold = total * stream.Skipped(window.output).Uniform();
                  double running = 0;
                  window.ForEach([&](int64_t position) {
                    running += plane[position];
                    if (choice[window.output] < 0 && running >= threshold) {
                      drawn = plane[position];
                      choice[window.output] = position;
                    }
                  });
                });
  return result;
}

Tensor ExpectedPool(const Context& context, const PoolingGeometry& geometry, const Tensor& x) {
  Tensor y = context.Empty(geometry.OutputShape(x.shape()), x.type());
  ForEachWindow(geometry, context.Plain(x), y,
                [](const PoolingWindow& window, const auto* plane, auto& expected) {
                  double sum = 0;
                  double squares = 0;
                  window.ForEach([&](int64_t position) {
                    sum += plane[position];
                    squares += plane[position] * plane[position];
                  });
                  expected = sum > 0 ? squares / sum : 0;
                });
  return y;
}

Tensor Unpool(const Context& context, const PoolingGeometry& geometry, const Tensor& dy,
              const Tensor& choice) {
  Tensor dx = context.Zeros(geometry.InputShape(dy.shape()), dy.type());
  const Tensor plain_choice = context.Plain(choice);
  const auto* const chosen = plain_choice.data<int32_t>();
  ForEachWindow(geometry, dx, context.Plain(dy),
                [&](const PoolingWindow& window, auto* plane, auto gradient) {
                  if (chosen[window.output] >= 0) {
                    plane[chosen[window.output]] += gradient;
                  }
                });
  return dx;
}

Tensor AveragePool(const Context& context, const PoolingGeometry& geometry, const Tensor& x) {
  Tensor y = context.Empty(geometry.OutputShape(x.shape()), x.type());
  ForEachWindow(geometry, context.Plain(x), y,
                [](const PoolingWindow& window, const auto* plane, auto& mean) {
                  double sum = 0;
                  window.ForEach([&](int64_t position) { sum += plane[position]; });
                  mean = sum / window.Divisor();
                });
  return y;
}

Tensor AveragePoolGradient(const Context& context, const PoolingGeometry& geometry,
                           const Tensor& dy) {
  Tensor dx = context.Zeros(geometry.InputShape(dy.shape()), dy.type());
  ForEachWindow(geometry, dx, context.Plain(dy),
                [](const PoolingWindow& window, auto* plane, auto gradient) {
                  const auto share = gradient / window.Divisor();
                  window.ForEach([&](int64_t position) { plane[position] += share; });
                });
  return dx;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(MaxPool);
DOPPIO_REFERENCE_KERNEL(StochasticPool);
DOPPIO_REFERENCE_KERNEL(ExpectedPool);
DOPPIO_REFERENCE_KERNEL(Unpool);
DOPPIO_REFERENCE_KERNEL(AveragePool);
DOPPIO_REFERENCE_KERNEL(AveragePoolGradient);

}  // namespace caffe::kernels
