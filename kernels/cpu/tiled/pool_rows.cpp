#include "kernels/cpu/tiled/pool_rows.hpp"

#include <cfloat>

#define HWY_TARGET_INCLUDE "kernels/cpu/tiled/pool_rows.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// Of kWindowsAtOnce windows, over that many rows from `x` on.
void LargestOfWindows(const float* x, const ImageRows& layout, int64_t rows,
                      const PoolingAxis& across, int64_t first_window, int64_t channels,
                      int64_t pitch, float* to) {
  const int64_t step = across.stride * layout.pixel_pitch;
  const int64_t start = across.Start(first_window);
  ForOverlappingLanes(channels, [&](auto zero, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    std::array<V, kWindowsAtOnce> largest;
    largest.fill(V(-FLT_MAX));
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = start; column < start + across.kernel; ++column) {
        const float* const pixel = x + row * layout.row_pitch + column * layout.pixel_pitch + c;
#pragma GCC unroll 8
        for (int p = 0; p < kWindowsAtOnce; ++p) {
          if (HWY_LIKELY(static_cast<uint64_t>(column + p * across.stride) <
                         static_cast<uint64_t>(across.input))) {
            largest[p] = AtLeast(largest[p], V::Load(pixel + p * step));
          }
        }
      }
    }
#pragma GCC unroll 8
    for (int p = 0; p < kWindowsAtOnce; ++p) {
      largest[p].Store(to + p * pitch + c);
    }
  });
}

void MaxPoolRows(const ImageRows& x, const PoolingGeometry& windows, const ResultImages& y,
                 const ImagePart& part) {
  const PoolingAxis across = windows.columns;
  PixelBuffer buffer(y, part.image, part.channels);
  for (int64_t row = part.rows.begin; row < part.rows.end; ++row) {
    const Span read = {windows.rows.First(row), windows.rows.Last(row)};
    const float* const top =
        static_cast<const float*>(x.data) + (read.begin - x.rows.begin) * x.row_pitch;
    for (int64_t column = 0; column < y.width; column += kWindowsAtOnce) {
      LargestOfWindows(top, x, read.size(), across, column, part.channels.size(), buffer.pitch(),
                       buffer.Next(row, column));
    }
  }
  buffer.Flush();
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(MaxPoolRows)
