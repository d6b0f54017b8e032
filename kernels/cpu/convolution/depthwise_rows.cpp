#include "kernels/cpu/convolution/depthwise_rows.hpp"

#include <algorithm>

#define HWY_TARGET_INCLUDE "kernels/cpu/convolution/depthwise_rows.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int kPixels = kWindowsAtOnce;

// The windows of kPixels outputs. Distances are in elements.
template <typename T>
struct Windows {
  const T* x;            // At the first of their rows that it has, and column 0.
  const float* weights;  // At the same row of the kernel.
  int64_t channels;
  int64_t rows;
  int64_t row_pitch;
  int64_t column_pitch;
  int64_t weight_row_pitch;
  Span columns;                   // That x has.
  DepthwiseFilters::Axis across;  // With `first` under the first pixel.
  int64_t sum_pitch;
};

template <typename V>
HWY_INLINE void StoreSums(const V (&sums)[kPixels], int64_t pitch, float* to) {
#pragma GCC unroll 8
  for (int p = 0; p < kPixels; ++p, to += pitch) {
    asm("" : "+r"(to));
    sums[p].Store(to);
  }
}

// Each of these writes a row of sums for each pixel.

template <typename T>
void SumAnyWindows(const Windows<T>& windows, float* to) {
  const Windows<T> w = windows;
  ForOverlappingLanes(w.channels, [&](auto zero, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    V sums[kPixels] = {};
    for (int64_t row = 0; row < w.rows; ++row) {
      const T* const line = w.x + row * w.row_pitch + c;
      for (int64_t tap = 0; tap < w.across.taps; ++tap) {
        const V weight = V::Load(w.weights + row * w.weight_row_pitch + tap * w.across.pitch + c);
#pragma GCC unroll 8
        for (int p = 0; p < kPixels; ++p) {
          const int64_t column = w.across.first + tap * w.across.gap + p * w.across.stride;
          if (w.columns.Has(column)) {
            sums[p] = MulAdd(V::Load(line + column * w.column_pitch), weight, sums[p]);
          }
        }
      }
    }
    StoreSums(sums, w.sum_pitch, to + c);
  });
}

// For taps that are neighbours, and at least a vector of channels. The windows overlap, so each
// column is loaded once for all that it reaches. Bit i of `present` is for the i-th column.
template <typename T, int kTaps, int kStride, bool kAllPresent>
HWY_INLINE void SumColumns(const Windows<T>& windows, uint32_t present, float* to) {
  constexpr int kColumns = (kPixels - 1) * kStride + kTaps;
  const Windows<T> w = windows;
  for (int64_t i = 0; i < w.channels; i += Wide::kLanes) {
    const int64_t c = std::min(i, w.channels - Wide::kLanes);
    Wide sums[kPixels] = {};
    for (int64_t row = 0; row < w.rows; ++row) {
      Wide weights[kTaps];
#pragma GCC unroll 7
      for (int tap = 0; tap < kTaps; ++tap) {
        weights[tap] = Wide::Load(w.weights + row * w.weight_row_pitch + tap * w.across.pitch + c);
      }
      int64_t offset = row * w.row_pitch + w.across.first * w.column_pitch + c;
#pragma GCC unroll 24
      for (int column = 0; column < kColumns; ++column, offset += w.column_pitch) {
        asm("" : "+r"(offset));  // Or the compiler would keep one for each column, on the stack.
        if (kAllPresent || HWY_LIKELY((present >> column & 1) != 0)) {
          const Wide value = Wide::Load(w.x + offset);
#pragma GCC unroll 8
          for (int p = 0; p < kPixels; ++p) {
            if (const int tap = column - p * kStride; tap >= 0 && tap < kTaps) {
              sums[p] = MulAdd(value, weights[tap], sums[p]);
            }
          }
        }
      }
    }
    StoreSums(sums, w.sum_pitch, to + c);
  }
}

template <typename T, int kTaps, int kStride>
void SumOverlappingWindows(const Windows<T>& w, float* to) {
  constexpr int kColumns = (kPixels - 1) * kStride + kTaps;
  const auto below = [&](int64_t column) {
    return (uint32_t{1} << std::clamp<int64_t>(column - w.across.first, 0, kColumns)) - 1;
  };
  const uint32_t present = below(w.columns.end) & ~below(w.columns.begin);
  present + 1 == uint32_t{1} << kColumns ? SumColumns<T, kTaps, kStride, true>(w, present, to)
                                         : SumColumns<T, kTaps, kStride, false>(w, present, to);
}

template <typename T>
auto SumFunction(const DepthwiseFilters::Axis& across, int64_t channels) {
  const auto is = [&](int64_t taps, int64_t stride) {
    return across.taps == taps && across.stride == stride && across.gap == 1 &&
           channels >= Wide::kLanes;
  };
  return is(2, 1)   ? &SumOverlappingWindows<T, 2, 1>
         : is(3, 1) ? &SumOverlappingWindows<T, 3, 1>
         : is(3, 2) ? &SumOverlappingWindows<T, 3, 2>
         : is(5, 1) ? &SumOverlappingWindows<T, 5, 1>
         : is(5, 2) ? &SumOverlappingWindows<T, 5, 2>
         : is(7, 1) ? &SumOverlappingWindows<T, 7, 1>
                    : &SumAnyWindows<T>;
}

// For no more channels than a PixelBuffer holds. `data` is at the first of them.
template <typename T>
void ConvolveChannels(const T* data, const ImageRows& x, const DepthwiseFilters& filters,
                      const ResultImages& y, const ImagePart& part) {
  const DepthwiseFilters::Axis& down = filters.rows;
  const float* const weights = filters.weights.data<float>() + part.channels.begin;
  const auto sum = SumFunction<T>(filters.columns, part.channels.size());
  PixelBuffer buffer(y, part.image, part.channels);
  Windows<T> windows = {data,
                        weights,
                        part.channels.size(),
                        0,
                        down.gap * x.row_pitch,
                        x.pixel_pitch,
                        down.pitch,
                        x.columns,
                        filters.columns,
                        buffer.pitch()};
  for (int64_t row = part.rows.begin; row < part.rows.end; ++row) {
    const int64_t top = down.first + row * down.stride - x.rows.begin;
    const int64_t skipped = CeilDivide(std::max<int64_t>(-top, 0), down.gap);
    windows.rows = std::min(down.taps, CeilDivide(x.rows.size() - top, down.gap)) - skipped;
    if (windows.rows > 0) {
      windows.x = data + (top + skipped * down.gap) * x.row_pitch;
      windows.weights = weights + skipped * down.pitch;
    }
    for (int64_t column = 0; column < y.width; column += kPixels) {
      windows.across.first = filters.columns.first + column * filters.columns.stride;
      sum(windows, buffer.Next(row, column));
    }
  }
  buffer.Flush();
}

void ConvolveDepthwiseRows(const ImageRows& x, const DepthwiseFilters& filters,
                           const ResultImages& y, const ImagePart& part) {
  part.channels.ForPieces(PixelBuffer::kMostChannels, Wide::kLanes, [&](Span channels) {
    const int64_t skipped = channels.begin - part.channels.begin;
    const ImagePart some = {part.image, part.rows, channels};
    x.is_narrow
        ? ConvolveChannels(static_cast<const BFloat16*>(x.data) + skipped, x, filters, y, some)
        : ConvolveChannels(static_cast<const float*>(x.data) + skipped, x, filters, y, some);
  });
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(ConvolveDepthwiseRows)
