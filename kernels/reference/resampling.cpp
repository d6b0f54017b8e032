// Either layout is a stack of (H, W, depth) sheets: one of depth C for each item, or one of depth 1
// for each channel. So one loop serves both, and converts neither.
#include "kernels/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/check.hpp"
#include "base/threads.hpp"
#include "base/visit_type.hpp"
#include "kernels/reference/blend.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

struct Sheets {
  Sheets(const Shape& shape, Layout layout)
      : depth(layout == Layout::kChannelsLast ? shape[1] : 1),
        count(layout == Layout::kChannelsLast ? shape[0] : shape[0] * shape[1]),
        rows(shape[2]),
        columns(shape[3]) {}

  int64_t row_size() const { return columns * depth; }

  int64_t depth;
  int64_t count;
  int64_t rows;
  int64_t columns;
};

std::vector<Blend> Blends(Interpolation how, int64_t inputs, int64_t outputs) {
  std::vector<Blend> blends(outputs);
  for (int64_t i = 0; i < outputs; ++i) {
    blends[i] = BlendAt(how, i, inputs, outputs);
  }
  return blends;
}

template <typename T>
void BlendRun(const T* low, const T* high, double share, int64_t length, T* to) {
  if (share == 0) {
    std::copy_n(low, length, to);
    return;
  }
  const T of_high = share;
  for (int64_t i = 0; i < length; ++i) {
    to[i] = (1 - of_high) * low[i] + of_high * high[i];
  }
}

template <typename T>
void AddRun(const T* from, double share, int64_t length, T* to) {
  const T factor = share;
  for (int64_t i = 0; share != 0 && i < length; ++i) {
    to[i] += factor * from[i];
  }
}

Tensor Resample(const Context& context, Interpolation how, const Tensor& any_x,
                const Shape& shape) {
  const Tensor x = context.Dense(any_x);
  Tensor y = context.Empty(shape, x.type(), x.layout());
  const Sheets in(x.shape(), x.layout());
  const Sheets out(shape, x.layout());
  const std::vector<Blend> columns = Blends(how, in.columns, out.columns);
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    ParallelFor(out.count * out.rows, out.row_size(), [&](int64_t begin, int64_t end) {
      std::vector<T> line(in.row_size());
      for (int64_t row = begin; row < end; ++row) {
        const T* const sheet = x.data<T>() + row / out.rows * in.rows * in.row_size();
        const Blend down = BlendAt(how, row % out.rows, in.rows, out.rows);
        BlendRun(sheet + down.low * in.row_size(), sheet + down.high * in.row_size(), down.share,
                 in.row_size(), line.data());
        T* to = y.data<T>() + row * out.row_size();
        for (const Blend& across : columns) {
          BlendRun(line.data() + across.low * in.depth, line.data() + across.high * in.depth,
                   across.share, in.depth, to);
          to += in.depth;
        }
      }
    });
  });
  return y;
}

Tensor ResampleGradient(const Context& context, Interpolation how, const Tensor& any_dy,
                        const Shape& shape) {
  const Tensor dy = context.Dense(any_dy);
  Tensor dx = context.Zeros(shape, dy.type(), dy.layout());
  const Sheets in(shape, dy.layout());
  const Sheets out(dy.shape(), dy.layout());
  const std::vector<Blend> rows = Blends(how, in.rows, out.rows);
  const std::vector<Blend> columns = Blends(how, in.columns, out.columns);
  VisitReal(dy.type(), [&](auto zero) {
    using T = decltype(zero);
    // Each row of dx gathers its own terms, so no two threads add to one element.
    ParallelFor(in.count * in.rows, 2 * out.row_size(), [&](int64_t begin, int64_t end) {
      std::vector<T> line;
      for (int64_t row = begin; row < end; ++row) {
        const T* const sheet = dy.data<T>() + row / in.rows * out.rows * out.row_size();
        line.assign(out.row_size(), 0);
        for (int64_t i = 0; i < out.rows; ++i) {
          const double share = (rows[i].low == row % in.rows ? 1 - rows[i].share : 0) +
                               (rows[i].high == row % in.rows ? rows[i].share : 0);
          AddRun(sheet + i * out.row_size(), share, out.row_size(), line.data());
        }
        const T* from = line.data();
        T* const to = dx.data<T>() + row * in.row_size();
        for (const Blend& across : columns) {
          AddRun(from, 1 - across.share, in.depth, to + across.low * in.depth);
          AddRun(from, across.share, in.depth, to + across.high * in.depth);
          from += in.depth;
        }
      }
    });
  });
  return dx;
}

// Calls visit(offset among the positions, offset in the image) for each position. Threads take
// whole channels.
template <typename T, typename Visit>
void ForEachPosition(const Tensor& positions, const Shape& image, Layout layout,
                     const Visit& visit) {
  const Sheets sheets(positions.shape(), layout);
  const int64_t depth = sheets.depth;
  const int64_t pixels = positions.shape().count(2);
  const int64_t area = image.count(2);
  const T* const where = positions.data<T>();
  ParallelFor(sheets.count * depth, pixels, [&](int64_t begin, int64_t end) {
    for (int64_t sheet = begin / depth; sheet * depth < end; ++sheet) {
      const int64_t first = std::max<int64_t>(begin - sheet * depth, 0);
      const int64_t last = std::min(end - sheet * depth, depth);
      for (int64_t pixel = sheet * pixels; pixel < (sheet + 1) * pixels; ++pixel) {
        for (int64_t c = first; c < last; ++c) {
          const T position = where[pixel * depth + c];
          DOPPIO_REQUIRE(position >= 0 && position < area,
                         "the position {:g} is outside an image of {} x {}. Give the size that was "
                         "pooled.",
                         position, image[2], image[3]);
          visit(pixel * depth + c, (sheet * area + static_cast<int64_t>(position)) * depth + c);
        }
      }
    }
  });
}

Tensor PlacePixels(const Context& context, const Tensor& any_x, const Tensor& positions,
                   const Shape& shape) {
  const Tensor x = context.Dense(any_x);
  Tensor y = context.Zeros(shape, x.type(), x.layout());
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    ForEachPosition<T>(context.In(x.layout(), positions), shape, x.layout(),
                       [from = x.data<T>(), to = y.data<T>()](int64_t own, int64_t placed) {
                         to[placed] = from[own];
                       });
  });
  return y;
}

Tensor TakePixels(const Context& context, const Tensor& any_y, const Tensor& positions) {
  const Tensor y = context.Dense(any_y);
  Tensor x = context.Empty(positions.shape(), y.type(), y.layout());
  VisitReal(y.type(), [&](auto zero) {
    using T = decltype(zero);
    ForEachPosition<T>(context.In(y.layout(), positions), y.shape(), y.layout(),
                       [from = y.data<T>(), to = x.data<T>()](int64_t own, int64_t placed) {
                         to[own] = from[placed];
                       });
  });
  return x;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(Resample);
DOPPIO_REFERENCE_KERNEL(ResampleGradient);
DOPPIO_REFERENCE_KERNEL(PlacePixels);
DOPPIO_REFERENCE_KERNEL(TakePixels);

}  // namespace caffe::kernels
