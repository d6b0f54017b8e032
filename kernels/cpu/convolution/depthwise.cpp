#include "kernels/cpu/convolution/depthwise.hpp"

#include <algorithm>
#include <vector>

#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/cpu/partition.hpp"
#include "kernels/cpu/task_queue.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/convolution/depthwise.cpp"
#include "kernels/cpu/finish.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// Along one axis, the taps that reach each position of the result.
class TapTable {
 public:
  // Both in elements.
  struct Tap {
    int64_t source;
    int64_t weight;
  };
  struct Taps {
    const Tap* first;
    const Tap* last;
    const Tap* begin() const { return first; }
    const Tap* end() const { return last; }
    bool SameAs(const Taps& other) const {
      return last - first == other.last - other.first &&
             (first != last && first->weight == other.first->weight);
    }
  };

  // Of the table's memory, in int64.
  static Shape ShapeFor(const ConvolutionGeometry& geometry, int axis, const Shape& to) {
    return {to[axis + 2], geometry.kernel[axis] + 1, 2};
  }

  TapTable(const Context& context, const ConvolutionGeometry& geometry, int axis, bool transposed,
           const Tensor& from, const Tensor& to)
      : kernel_(geometry.kernel[axis]),
        memory_(context.Empty(ShapeFor(geometry, axis, to.shape()), ElementType::kInt64)),
        table_(static_cast<Tap*>(memory_.raw_data())) {
    const int64_t stride = geometry.stride[axis];
    const int64_t weight_step = geometry.kernel.count(axis + 1) * from.size(1);
    const Span inside = {0, from.size(axis + 2)};
    for (int64_t i = 0, size = to.size(axis + 2); i < size; ++i) {
      // Each position's row starts with the number of its taps.
      Tap* const row = table_ + i * (kernel_ + 1);
      row[0] = {};
      for (int64_t tap = 0; tap < kernel_; ++tap) {
        const int64_t shift = tap * geometry.dilation[axis] - geometry.pad[axis];
        const int64_t source = transposed ? (i - shift) / stride : i * stride + shift;
        if (inside.Has(source) && (!transposed || source * stride + shift == i)) {
          row[++row[0].source] = {source * from.strides()[axis + 2], tap * weight_step};
        }
      }
    }
  }

  Taps At(int64_t position) const {
    const Tap* const row = table_ + position * (kernel_ + 1);
    return {row + 1, row + 1 + row[0].source};
  }

 private:
  int64_t kernel_;
  Tensor memory_;
  Tap* table_;
};

// The pixels of a row that are worked out together.
constexpr int kAtOnce = 4;

// One row of the result.
struct Line {
  const float* image;
  const float* filters;
  float* result;
  Finish finish;
  TapTable::Taps down;
  int64_t channels;
  int64_t source_step;  // Between the pixels that are worked out together.
  int64_t result_step;

  // kPixels pixels, which the same taps reach, from the one at `offset`.
  template <size_t kPixels>
  HWY_INLINE void Compute(const TapTable::Taps& across, int64_t offset) const {
    int64_t pixels[kPixels];
    for (size_t p = 0; p < kPixels; ++p) {
      pixels[p] = offset + p * result_step;
    }
    ForLaneGroups<(kPixels > 1 ? 2 : 4)>(channels, [&](auto zeros, int64_t c) HWY_ATTR {
      using V = typename decltype(zeros)::value_type;
      std::array<decltype(zeros), kPixels> sums = {};
      for (const TapTable::Tap& row : down) {
        for (const TapTable::Tap& tap : across) {
          const float* const source = image + row.source + tap.source + c;
#pragma GCC unroll 4
          for (size_t v = 0; v < zeros.size(); ++v) {
            const V weight = V::Load(filters + row.weight + tap.weight + c + v * V::kLanes);
#pragma GCC unroll 4
            for (size_t p = 0; p < kPixels; ++p) {
              sums[p][v] =
                  MulAdd(V::Load(source + p * source_step + v * V::kLanes), weight, sums[p][v]);
            }
          }
        }
      }
      StoreFinished(sums, finish, result, pixels, c);
    });
  }

  // The same for kAtOnce pixels whose kTaps taps are neighbours, and which lie kStep apart. Their
  // windows overlap, so each column of the source is loaded once for all that it reaches.
  template <int kTaps, int kStep>
  HWY_NOINLINE void ComputeOverlapping(const TapTable::Taps& across, int64_t offset) const {
    const bool reversed = across.first[1].source < across.first[0].source;
    const TapTable::Tap leftmost = across.first[reversed ? kTaps - 1 : 0];
    const int64_t weight_step = reversed ? -channels : channels;
    const int64_t pitch = source_step / kStep;
    const Finish finishing = finish;
    int64_t pixels[kAtOnce];
    for (int p = 0; p < kAtOnce; ++p) {
      pixels[p] = offset + p * result_step;
    }
    ForLaneGroups<2>(channels, [&](auto zeros, int64_t c) HWY_ATTR {
      using V = typename decltype(zeros)::value_type;
      std::array<decltype(zeros), kAtOnce> sums = {};
      for (const TapTable::Tap& row : down) {
#pragma GCC unroll 2
        for (size_t v = 0; v < zeros.size(); ++v) {
          const float* const source = image + row.source + leftmost.source + c + v * V::kLanes;
          const float* const filter = filters + row.weight + leftmost.weight + c + v * V::kLanes;
          V weights[kTaps];
#pragma GCC unroll 5
          for (int tap = 0; tap < kTaps; ++tap) {
            weights[tap] = V::Load(filter + tap * weight_step);
          }
#pragma GCC unroll 16
          for (int column = 0; column < (kAtOnce - 1) * kStep + kTaps; ++column) {
            const V value = V::Load(source + column * pitch);
#pragma GCC unroll 4
            for (int p = 0; p < kAtOnce; ++p) {
              if (const int tap = column - p * kStep; tap >= 0 && tap < kTaps) {
                sums[p][v] = MulAdd(value, weights[tap], sums[p][v]);
              }
            }
          }
        }
      }
      StoreFinished(sums, finishing, result, pixels, c);
    });
  }

  HWY_INLINE void ComputeTogether(const TapTable::Taps& across, int64_t offset) const {
    const int64_t taps = across.last - across.first;
    const int64_t gap = taps > 1 ? std::abs(across.first[1].source - across.first[0].source) : 0;
    const bool whole = taps > 1 && across.first[1].weight - across.first[0].weight == channels;
    if (whole && taps == 3 && source_step == gap) {
      ComputeOverlapping<3, 1>(across, offset);
    } else if (whole && taps == 3 && source_step == 2 * gap) {
      ComputeOverlapping<3, 2>(across, offset);
    } else {
      Compute<kAtOnce>(across, offset);
    }
  }
};

void DepthwiseConvolve(const Context& context, const ConvolutionGeometry& geometry, bool transposed,
                       const Tensor& from, const Tensor& weights, const Finish& finish,
                       const Tensor& to) {
  const int64_t channels = to.size(1);
  const int64_t height = to.size(2);
  const int64_t width = to.size(3);
  const Tensor by_tap = context.ChannelsLast(weights.SwapAxes(0, 1));
  const TapTable rows(context, geometry, 0, transposed, from, to);
  const TapTable columns(context, geometry, 1, transposed, from, to);
  // Columns this far apart have the same taps, but for the edges.
  const int64_t period = transposed ? geometry.stride[1] : 1;
  const int64_t source_step = (transposed ? 1 : geometry.stride[1]) * from.strides()[3];
  const int64_t pitch = to.strides()[3];
  BalancedFor(to.size(0) * height, 2 * width * channels, [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t i = begin; i < end; ++i) {
      const Line line = {from.data<float>() + i / height * from.strides()[0],
                         by_tap.data<float>(),
                         to.data<float>(),
                         finish,
                         rows.At(i % height),
                         channels,
                         source_step,
                         period * pitch};
      const int64_t start = i / height * to.strides()[0] + i % height * to.strides()[2];
      for (int64_t phase = 0; phase < std::min(period, width); ++phase) {
        for (int64_t column = phase; column < width;) {
          const TapTable::Taps across = columns.At(column);
          const int64_t last = column + (kAtOnce - 1) * period;
          const bool together = last < width && across.SameAs(columns.At(last));
          if (together) {
            line.ComputeTogether(across, start + column * pitch);
          } else {
            line.Compute<1>(across, start + column * pitch);
          }
          column = (together ? last : column) + period;
        }
      }
    }
  });
}

// A row of x and a row of dy, for the taps of one row of the kernel.
struct RowPair {
  const float* x;  // Under tap 0 of column 0, which may be in the padding.
  const float* dy;
  float* sums;
  int64_t channels;
  int64_t x_step;
  int64_t dy_step;
  int64_t tap_step;

  template <size_t kTaps>
  HWY_INLINE void AddProducts(int64_t tap, Span columns) const {
    if (columns.size() <= 0) {
      return;
    }
    ForLaneGroups<2>(channels, [&](auto zeros, int64_t c) HWY_ATTR {
      using V = typename decltype(zeros)::value_type;
      std::array<decltype(zeros), kTaps> products = {};
      const auto each = [&](const auto& body) HWY_ATTR {
#pragma GCC unroll 3
        for (size_t t = 0; t < kTaps; ++t) {
#pragma GCC unroll 2
          for (size_t v = 0; v < zeros.size(); ++v) {
            body(products[t][v], tap + t, c + v * V::kLanes);
          }
        }
      };
      for (int64_t i = columns.begin; i < columns.end; ++i) {
        each([&](V& sum, int64_t t, int64_t at) HWY_ATTR {
          sum = MulAdd(V::Load(x + i * x_step + t * tap_step + at), V::Load(dy + i * dy_step + at),
                       sum);
        });
      }
      each([&](V& sum, int64_t t, int64_t at) HWY_ATTR {
        (sum + V::Load(sums + t * channels + at)).Store(sums + t * channels + at);
      });
    });
  }

  // `reach[t]` is the columns for which tap t lies inside x.
  void AddAll(const std::vector<Span>& reach) const {
    // In short stretches, which stay in the nearest cache while the channels go by.
    const int64_t stretch = std::max<int64_t>(2048 / channels, 16);
    size_t tap = 0;
    for (; tap + 3 <= reach.size(); tap += 3) {
      const Span common = {reach[tap].begin, reach[tap + 2].end};
      if (common.size() <= 0) {
        break;
      }
      common.ForPieces(stretch, 1, [&](Span columns) HWY_ATTR { AddProducts<3>(tap, columns); });
      for (size_t t = tap; t < tap + 3; ++t) {
        AddProducts<1>(t, {reach[t].begin, common.begin});
        AddProducts<1>(t, {common.end, reach[t].end});
      }
    }
    for (; tap < reach.size(); ++tap) {
      reach[tap].ForPieces(stretch, 1,
                           [&](Span columns) HWY_ATTR { AddProducts<1>(tap, columns); });
    }
  }
};

// (parts, channels, taps): the lines of dy are summed in that many parts.
Shape PartialsShape(const ConvolutionGeometry& geometry, const Shape& dy) {
  constexpr int64_t kMostPixels = 1 << 16;
  const int64_t lines = dy[0] * dy[2];
  return {PartsOfSum(lines * dy[3], kMostPixels, PartCount(lines, dy[3] * dy[1])), dy[1],
          geometry.kernel.count()};
}

Tensor DepthwiseWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                               const Tensor& x, const Tensor& dy) {
  const int64_t channels = x.size(1);
  const int64_t height = dy.size(2);
  const int64_t stride = geometry.stride[1];
  const TapTable rows(context, geometry, 0, false, x, dy);
  const int64_t pitch = x.strides()[3];
  std::vector<Span> reach(geometry.kernel[1]);
  for (size_t tap = 0; tap < reach.size(); ++tap) {
    const int64_t shift = static_cast<int64_t>(tap) * geometry.dilation[1] - geometry.pad[1];
    reach[tap] = {CeilDivide(std::max<int64_t>(-shift, 0), stride),
                  std::min(CeilDivide(x.size(3) - shift, stride), dy.size(3))};
  }
  const int64_t lines = dy.size(0) * height;
  const Tensor partials =
      context.Zeros(PartialsShape(geometry, dy.shape()), x.type(), Layout::kChannelsLast);
  const auto parts = static_cast<int>(partials.size(0));
  ParallelParts(parts, lines, [&](int part, int64_t begin, int64_t end) HWY_ATTR {
    float* const sums = partials.data<float>() + part * partials.strides()[0];
    for (int64_t line = begin; line < end; ++line) {
      const float* const image = x.data<float>() + line / height * x.strides()[0];
      const float* const slopes =
          dy.data<float>() + line / height * dy.strides()[0] + line % height * dy.strides()[2];
      for (const TapTable::Tap& row : rows.At(line % height)) {
        RowPair{image + row.source - geometry.pad[1] * pitch,
                slopes,
                sums + row.weight,
                channels,
                stride * pitch,
                dy.strides()[3],
                geometry.dilation[1] * pitch}
            .AddAll(reach);
      }
    }
  });
  const Tensor dw = kernels::SumTo(context, partials, partials.shape().With(0, 1));
  return context.Reshaped(dw, Shape{channels, 1}.Append(geometry.kernel));
}

size_t DepthwiseScratchBytes(const ConvolutionCall& call) {
  const Shape& to = call.pass == ConvolutionCall::kInputGradient ? call.x : call.y;
  const auto table = [&](int axis) {
    return TapTable::ShapeFor(call.geometry, axis, to).count() * sizeof(int64_t);
  };
  const size_t weights = call.WeightShape().count() * sizeof(float);
  if (call.pass != ConvolutionCall::kWeightGradient) {
    return weights + table(0) + table(1);
  }
  // Several parts are added up in double, which takes the result's memory twice.
  const Shape partials = PartialsShape(call.geometry, to);
  return table(0) + partials.count() * sizeof(float) + (partials[0] > 1 ? weights : 0);
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(DepthwiseConvolve)
DOPPIO_VECTOR_FUNCTION(DepthwiseWeightGradient)
DOPPIO_VECTOR_FUNCTION(DepthwiseScratchBytes)
