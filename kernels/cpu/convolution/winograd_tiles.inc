// What the passes of Winograd's convolution share: cutting images into tiles, holding their
// transforms, and dealing them out to threads. Include it in place of lanes.inc.
#include <algorithm>
#include <array>

#include "base/threads.hpp"
#include "kernels/cpu/convolution/winograd.hpp"
#include "kernels/cpu/convolution/winograd_transforms.inc"
#include "kernels/cpu/partition.hpp"
#include "kernels/cpu/product/block_product.hpp"
#include "kernels/cpu/product/matrix_view.hpp"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {

constexpr int64_t kPoints = kWinogradTile * kWinogradTile;
// The tiles that are transformed at once. More of them share a transform of the weights.
constexpr int64_t kFewTiles = 48;
constexpr int64_t kManyTiles = 144;
// The most channels that one product goes over.
constexpr int64_t kChannelBlock = 128;
static_assert(kManyTiles <= kMostDepth);

// 0, step, 2 * step...
template <int64_t kCount>
std::array<int64_t, kCount> Multiples(int64_t step) {
  std::array<int64_t, kCount> offsets;
  Axes(kCount, step).Offsets(0, kCount, offsets.data());
  return offsets;
}

// One matrix for each point. They start an odd number of cache lines apart, so that the 36
// streams of a transform do not compete for a few sets.
class PointMatrices {
 public:
  PointMatrices(const Context& context, int64_t floats_each, int64_t sets = 1)
      : pitch_(PitchFor(floats_each)),
        memory_(context.Empty({sets * kPoints, pitch_}, ElementType::kFloat32)),
        data_(memory_.data<float>()) {}

  static size_t Bytes(int64_t floats_each, int64_t sets = 1) {
    return sets * kPoints * PitchFor(floats_each) * sizeof(float);
  }

  float* At(int64_t point, int64_t set = 0) const {
    return data_ + (set * kPoints + point) * pitch_;
  }

  // For TransformTile: the same place in each matrix of the set that `first` points into.
  auto Storer(float* first) const {
    return [first, pitch = pitch_](size_t row, const auto& line) HWY_ATTR {
#pragma GCC unroll 6
      for (size_t column = 0; column < kWinogradTile; ++column) {
        line[column].Store(first + (row * kWinogradTile + column) * pitch);
      }
    };
  }
  template <typename V>
  auto Loader(V /*zero*/, const float* first) const {
    return [first, pitch = pitch_](size_t row, size_t column)
               HWY_ATTR { return V::Load(first + (row * kWinogradTile + column) * pitch); };
  }

 private:
  static int64_t PitchFor(int64_t floats) { return (CeilDivide(floats, 16) | 1) * 16; }

  int64_t pitch_;
  Tensor memory_;
  float* data_;
};

// A batch of images, cut into the tiles that give kStep x kStep outputs each. They outlive it.
template <int64_t kStep>
class Tiling {
 public:
  Tiling(const Tensor& images, const Shape& output, const Shape& pad)
      : images_(images),
        height_(images.size(2)),
        width_(images.size(3)),
        strides_{images.strides()[0], images.strides()[2], images.strides()[3]},
        pad_{pad[0], pad[1]},
        across_(CeilDivide(output[3], kStep)),
        each_(across_ * CeilDivide(output[2], kStep)),
        count_(each_ * output[0]) {}

  struct Tile {
    int64_t offset;
    Span rows;  // Those of its own that lie inside the image.
    Span columns;
  };

  int64_t count() const { return count_; }
  int64_t Offset(const Tile& tile, int64_t row, int64_t column) const {
    return tile.offset + row * strides_[1] + column * strides_[2];
  }

  Tile At(int64_t index) const {
    const int64_t top = index % each_ / across_ * kStep - pad_[0];
    const int64_t left = index % across_ * kStep - pad_[1];
    return {index / each_ * strides_[0] + top * strides_[1] + left * strides_[2],
            {-top, height_ - top},
            {-left, width_ - left}};
  }

  // Transforms `channels` of each of `tiles`. place(tile, channel), counted from the start of
  // each range, says where in `points` a vector goes.
  template <size_t kIn, typename Transform, typename Place>
  void TransformInto(const PointMatrices& points, Span tiles, Span channels, Transform transform,
                     const Place& place) const {
    VisitStorage(images_, [&](const auto* data) HWY_ATTR {
      TransformFrom<kIn>(data, points, tiles, channels, transform, place);
    });
  }

 private:
  template <size_t kIn, typename T, typename Transform, typename Place>
  void TransformFrom(const T* data, const PointMatrices& points, Span tiles, Span channels,
                     Transform transform, const Place& place) const {
    static constexpr T kZeros[kChannelBlock] = {};
    for (int64_t t = 0; t < tiles.size(); ++t) {
      const Tile tile = At(tiles.begin + t);
      for (int64_t first = 0; first < channels.size(); first += kChannelBlock) {
        const T* pixels[kIn][kIn];
        for (int64_t row = 0; row < int64_t{kIn}; ++row) {
          for (int64_t column = 0; column < int64_t{kIn}; ++column) {
            const bool inside = tile.rows.Has(row) && tile.columns.Has(column);
            pixels[row][column] =
                inside ? data + Offset(tile, row, column) + channels.begin + first : kZeros;
          }
        }
        ForLanes(std::min(kChannelBlock, channels.size() - first), [&](auto zero,
                                                                       int64_t c) HWY_ATTR {
          const auto load = [&](size_t row, size_t column)
                                HWY_ATTR { return decltype(zero)::Load(pixels[row][column] + c); };
          TransformTile<kIn>(transform, load, points.Storer(points.At(0) + place(t, first + c)));
        });
      }
    }
  }

  const Tensor& images_;
  int64_t height_;
  int64_t width_;
  std::array<int64_t, 3> strides_;
  std::array<int64_t, 2> pad_;
  int64_t across_;
  int64_t each_;
  int64_t count_;
};

inline int ColumnParts(int tile_parts, int64_t columns) {
  return std::clamp<int64_t>(ThreadCount() / tile_parts, 1, CeilDivide(columns, kPanelWidth));
}

// How many of ShareOut's calls run at once.
inline int SharesAtOnce(int tile_parts, int64_t columns) {
  return std::min(tile_parts * ColumnParts(tile_parts, columns), ThreadCount());
}

// Calls body(part of the tiles, tiles, columns) on each thread. Tiles are shared out first, as
// threads with the same tiles each transform them; columns, once a part would have too few.
template <typename Body>
void ShareOut(int tile_parts, int64_t tiles, int64_t columns, const Body& body) {
  const int column_parts = ColumnParts(tile_parts, columns);
  const int parts = tile_parts * column_parts;
  ParallelParts(parts, parts, [&](int part, int64_t /*begin*/, int64_t /*end*/) {
    body(part % tile_parts, Span{0, tiles}.Piece(part % tile_parts, tile_parts),
         Span{0, columns}.Piece(part / tile_parts, column_parts, kPanelWidth));
  });
}

// The most threads, among the divisors of their number, that get `least` tiles each.
inline int TileParts(int64_t tiles, int64_t least) {
  int parts = ThreadCount();
  while (parts > 1 && (tiles / parts < least || ThreadCount() % parts != 0)) {
    --parts;
  }
  return parts;
}

}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
