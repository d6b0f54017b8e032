#include "graph/ops/spatial/windows.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/function_ref.hpp"
#include "graph/ops/indexing/gather.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/spatial/taps.hpp"
#include "graph/ops/vision/pooling.hpp"

namespace caffe::graph {
namespace {

using kernels::Window;
using kernels::Windows;

class WindowArgMaxOp final : public Operation {
 public:
  WindowArgMaxOp(Windows windows, bool column_major)
      : windows_(std::move(windows)), column_major_(column_major) {}

  const char* name() const override { return "WindowArgMax"; }
  Types Infer(const Values& x) const override {
    const Shape input = x[0].shape();
    DOPPIO_REQUIRE(input.Sub(2) == Each(windows_, &Window::input),
                   "windows over {} do not fit an input of {}.", Each(windows_, &Window::input),
                   input);
    return {{input.Sub(0, 2).Append(Each(windows_, &Window::output)), ElementType::kInt64}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::ArgMaxPool(x.context(), windows_, x[0], column_major_)};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  Windows windows_;
  bool column_major_;
};

bool IsSolid(const Window& window) { return window.span() == window.kernel; }

using ImagePooling = FunctionRef<Value(Value, const kernels::PoolingGeometry&)>;

// Pools the last two axes of x: (N, C, others..., H, W). The others join the batch, which for
// channels-last tensors copies nothing.
Value PoolPlanes(Value x, const kernels::PoolingGeometry& geometry, ImagePooling pool) {
  if (x.rank() == 4) {
    return pool(x, geometry);
  }
  const Shape shape = x.shape();
  const int rows = shape.rank() - 2;
  const int64_t planes = shape.count(2, rows);
  const Shape swapped = {0, 2, 1, 3, 4};
  const Value stacks = Reshape(x, Shape{shape[0], shape[1], planes}.Append(shape.Sub(rows)));
  const Value images = Reshape(Transpose(stacks, swapped),
                               Shape{shape[0] * planes, shape[1]}.Append(shape.Sub(rows)));
  const Shape size = {geometry.rows.output, geometry.columns.output};
  const Value y = Reshape(pool(images, geometry), Shape{shape[0], planes, shape[1]}.Append(size));
  return Reshape(Transpose(y, swapped), shape.Sub(0, rows).Append(size));
}

// With a pooling of images. The last two axes come first, and then each one before them, so that
// the first of several largest elements wins.
Value PoolAsImages(Value x, const Windows& windows, bool count_padding, ImagePooling pool) {
  const auto along = [&](int axis) -> kernels::PoolingAxis {
    const Window& window = windows[axis - 2];
    return {window.input,      window.output,    window.kernel, window.stride,
            window.pad_before, window.pad_after, count_padding};
  };
  int axis = x.rank() - 1;
  if (windows.size() >= 2) {
    x = PoolPlanes(x, {along(axis - 1), along(axis)}, pool);
    axis -= 2;
  }
  for (; axis >= 2; --axis) {
    const kernels::PoolingAxis rows = along(axis);
    if (rows.kernel == 1 && rows.stride == 1) {
      continue;
    }
    const Shape shape = x.shape();
    const int64_t later = shape.count(axis + 1);
    const Value lines = Reshape(x, shape.Sub(0, axis + 1).Append(later));
    x = Reshape(PoolPlanes(lines, {rows, {later, later, 1, 1, 0}}, pool),
                shape.With(axis, rows.output));
  }
  return x;
}

enum class Divisor { kNone, kInside, kPadded };

kernels::Taps TapsOf(const Window& window, Divisor divisor) {
  const int64_t longest_row = std::min(window.kernel, window.input) + 1;
  RequireMemory(Shape({window.output, longest_row, sizeof(kernels::Taps::Tap)}).count());
  kernels::Taps taps = {window.input};
  for (int64_t i = 0; i < window.output; ++i) {
    const int64_t first = window.CountBefore(i, 0);
    const int64_t last = window.CountBefore(i, window.input);
    const int64_t count = divisor == Divisor::kPadded
                              ? window.CountBefore(i, window.input + window.pad_after)
                              : last - first;
    for (int64_t k = first; k < last; ++k) {
      taps.entries.push_back({window.Start(i) + k * window.dilation,
                              divisor == Divisor::kNone ? 1 : 1 / static_cast<double>(count)});
    }
    taps.EndRow();
  }
  return taps;
}

Value PoolByTaps(Value x, const Windows& windows, Divisor divisor) {
  for (int axis = 2; axis < x.rank(); ++axis) {
    x = ApplyTaps(x, axis, TapsOf(windows[axis - 2], divisor));
  }
  return x;
}

}  // namespace

Value WindowMax(Value x, const Windows& windows) {
  if (x.count() > 0 && std::all_of(windows.begin(), windows.end(), IsSolid)) {
    return PoolAsImages(x, windows, /*count_padding=*/false,
                        [](Value images, const kernels::PoolingGeometry& geometry) {
                          return MaxPool(images, geometry).value;
                        });
  }
  return Gather(Reshape(x, {x.count()}), WindowArgMax(x, windows, /*column_major=*/false));
}

Value WindowArgMax(Value x, const Windows& windows, bool column_major) {
  return Apply<WindowArgMaxOp>({x}, windows, column_major);
}

Value WindowSum(Value x, const Windows& windows) { return PoolByTaps(x, windows, Divisor::kNone); }

Value WindowMean(Value x, const Windows& windows, bool count_padding) {
  if (x.count() > 0 && std::all_of(windows.begin(), windows.end(), IsSolid)) {
    return PoolAsImages(x, windows, count_padding,
                        [](Value images, const kernels::PoolingGeometry& geometry) {
                          return AveragePool(images, geometry);
                        });
  }
  return PoolByTaps(x, windows, count_padding ? Divisor::kPadded : Divisor::kInside);
}

}  // namespace caffe::graph
