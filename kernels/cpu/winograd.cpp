#include "kernels/cpu/winograd.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "base/threads.hpp"
#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/matrix_view.hpp"
#include "kernels/cpu/partition.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/winograd.cpp"
#include "kernels/cpu/winograd_transforms.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kPoints = kWinogradTile * kWinogradTile;
// The tiles that are transformed at once. More of them share a transform of the weights.
constexpr int64_t kFewTiles = 8 * kTileRows;
constexpr int64_t kManyTiles = 24 * kTileRows;
// The most channels that one product goes over.
constexpr int64_t kChannelBlock = std::min<int64_t>(2048 / kPanelWidth, kMostDepth);
// Transformed weights up to this size are made once for a call, and shared.
constexpr int64_t kMostSharedFloats = 5 << 19;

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
      : pitch_((CeilDivide(floats_each, 16) | 1) * 16),
        memory_(context.Empty({sets * kPoints, pitch_}, ElementType::kFloat32)),
        data_(memory_.data<float>()) {}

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
  int64_t pitch_;
  Tensor memory_;
  float* data_;
};

// A batch of images, cut into the tiles that give kStep x kStep outputs each.
template <int64_t kStep>
class Tiling {
 public:
  Tiling(const Tensor& images, const Shape& output, const Shape& pad)
      : data_(images.data<float>()),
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
  float* data() const { return data_; }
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
    static constexpr float kZeros[kChannelBlock] = {};
    for (int64_t t = 0; t < tiles.size(); ++t) {
      const Tile tile = At(tiles.begin + t);
      for (int64_t first = 0; first < channels.size(); first += kChannelBlock) {
        const float* pixels[kIn][kIn];
        for (int64_t row = 0; row < int64_t{kIn}; ++row) {
          for (int64_t column = 0; column < int64_t{kIn}; ++column) {
            const bool inside = tile.rows.Has(row) && tile.columns.Has(column);
            pixels[row][column] =
                inside ? data_ + Offset(tile, row, column) + channels.begin + first : kZeros;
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

 private:
  float* data_;
  int64_t height_;
  int64_t width_;
  int64_t strides_[3];
  int64_t pad_[2];
  int64_t across_;
  int64_t each_;
  int64_t count_;
};

// Calls body(part of the tiles, tiles, columns) on each thread. Tiles are shared out first, as
// threads with the same tiles each transform them; columns, once a part would have too few.
template <typename Body>
void ShareOut(int tile_parts, int64_t tiles, int64_t columns, const Body& body) {
  const int column_parts =
      std::min<int64_t>(ThreadCount() / tile_parts, CeilDivide(columns, kPanelWidth));
  const int parts = tile_parts * column_parts;
  ParallelParts(parts, parts, [&](int part, int64_t /*begin*/, int64_t /*end*/) {
    body(part % tile_parts, Span{0, tiles}.Piece(part % tile_parts, tile_parts),
         Span{0, columns}.Piece(part / tile_parts, column_parts, kPanelWidth));
  });
}

// The most threads, among the divisors of their number, that get `least` tiles each.
int TileParts(int64_t tiles, int64_t least) {
  int parts = ThreadCount();
  while (parts > 1 && (tiles / parts < least || ThreadCount() % parts != 0)) {
    --parts;
  }
  return parts;
}

template <int64_t kSize>
class ForwardPass {
 public:
  static constexpr int64_t kStep = kWinogradTile + 1 - kSize;

  ForwardPass(const Context& context, const Tensor& x, const Tensor& weights, const Shape& pad,
              const Finish& finish, const Tensor& y)
      : context_(context),
        input_(x, y.shape(), pad),
        output_(y, y.shape(), {0, 0}),
        weights_(weights),
        finish_(finish),
        channels_(x.size(1)) {}

  void Run() {
    const int64_t outputs = weights_.size(0);
    const int64_t panels = CeilDivide(outputs, kPanelWidth);
    const int tile_parts = TileParts(input_.count(), std::min(kFewTiles, outputs / 4));
    if (input_.count() > 2 * kFewTiles * tile_parts &&
        kPoints * channels_ * outputs <= kMostSharedFloats) {
      shared_.emplace(context_, channels_ * kPanelWidth, panels);
      ParallelFor(panels, kPoints * channels_ * kPanelWidth, [&](int64_t begin, int64_t end) {
        for (int64_t panel = begin; panel < end; ++panel) {
          Span{0, channels_}.ForPieces(kChannelBlock, 1, [&](Span channels) {
            TransformWeights(Span{0, outputs}.Piece(panel, panels, kPanelWidth), channels, *shared_,
                             shared_->At(0, panel) + channels.begin * kPanelWidth);
          });
        }
      });
    }
    ShareOut(tile_parts, input_.count(), outputs,
             [&](int /*part*/, Span tiles, Span columns) { RunShare(tiles, columns); });
  }

 private:
  void RunShare(Span all_tiles, Span columns) const {
    const int64_t most =
        std::min(shared_ ? kFewTiles : kManyTiles, RoundUp(all_tiles.size(), kTileRows));
    const PointMatrices spread(context_, most * channels_);
    const PointMatrices products(context_, most * kPanelWidth);
    // With few tiles, most of the work is on the weights, and a smaller block keeps them nearer.
    const int64_t block = most < kFewTiles ? kChannelBlock / 2 : kChannelBlock;
    const PointMatrices own(context_, shared_ ? 0 : block * kPanelWidth);
    const auto rows = Multiples<kManyTiles>(channels_);
    const auto depths = Multiples<kChannelBlock>(1);
    const auto product_rows = Multiples<kManyTiles>(kPanelWidth);
    all_tiles.ForPieces(most, kTileRows, [&](Span tiles) {
      input_.template TransformInto<kWinogradTile>(
          spread, tiles, {0, channels_}, Spread(),
          [&](int64_t t, int64_t c) { return t * channels_ + c; });
      columns.ForPieces(kPanelWidth, kPanelWidth, [&](Span panel) {
        Span{0, channels_}.ForPieces(block, 1, [&](Span channels) {
          if (!shared_) {
            TransformWeights(panel, channels, own, own.At(0));
          }
          for (int64_t point = 0; point < kPoints; ++point) {
            const float* const b = shared_ ? shared_->At(point, panel.begin / kPanelWidth) +
                                                 channels.begin * kPanelWidth
                                           : own.At(point);
            cpu::MultiplyBlock({{spread.At(point) + channels.begin, rows.data(), tiles.size(),
                                 depths.data(), channels.size()},
                                b,
                                RoundUp(panel.size(), Wide::kLanes),
                                products.At(point),
                                product_rows.data(),
                                channels.begin > 0});
          }
        });
        StoreOutputs(products, tiles, panel);
      });
    });
  }

  // Makes one packed panel for each point, from `first` on.
  void TransformWeights(Span panel, Span channels, const PointMatrices& points,
                        float* first) const {
    constexpr int64_t kAtOnce = 16;
    const Shape& strides = weights_.strides();
    int64_t rows[kAtOnce * kSize * kSize];
    Axes(kAtOnce, strides[1])
        .Then(kSize, strides[2])
        .Then(kSize, strides[3])
        .Offsets(0, std::size(rows), rows);
    const auto columns = Multiples<kPanelWidth>(strides[0]);
    alignas(64) float packed[kAtOnce][kSize][kSize][kPanelWidth];
    const float* const filters = weights_.data<float>() + panel.begin * strides[0];
    channels.ForPieces(kAtOnce, kAtOnce, [&](Span some) HWY_ATTR {
      cpu::PackPanels({filters + some.begin * strides[1], rows, some.size() * kSize * kSize,
                       columns.data(), panel.size()},
                      &packed[0][0][0][0]);
      for (int64_t c = 0; c < some.size(); ++c) {
        // The channels after these, a few lines at a time.
        for (int64_t i = c * kSize * kSize; i < (c + 1) * kSize * kSize; ++i) {
          __builtin_prefetch(filters + some.end * strides[1] + columns[i % kPanelWidth] +
                             rows[i / kPanelWidth * kPanelWidth]);
        }
        for (int64_t k = 0; k < panel.size(); k += Wide::kLanes) {
          const auto load = [&](size_t row, size_t column)
                                HWY_ATTR { return Wide::Load(packed[c][row][column] + k); };
          TransformTile<kSize>(
              Evaluate(), load,
              points.Storer(first + (some.begin - channels.begin + c) * kPanelWidth + k));
        }
      }
    });
  }

  void StoreOutputs(const PointMatrices& products, Span tiles, Span panel) const {
    const Finish finish = finish_;
    for (int64_t t = 0; t < tiles.size(); ++t) {
      const auto tile = output_.At(tiles.begin + t);
      ForLanes(panel.size(), [&](auto zero, int64_t k) HWY_ATTR {
        using V = decltype(zero);
        const auto store = [&](int64_t row, const std::array<V, kStep>& line) HWY_ATTR {
#pragma GCC unroll 4
          for (int64_t column = 0; column < kStep; ++column) {
            if (row < tile.rows.end && column < tile.columns.end) {
              const int64_t pixel = output_.Offset(tile, row, column);
              std::array<std::array<V, 1>, 1> sum = {{{line[column]}}};
              StoreFinished(sum, finish, output_.data(), &pixel, panel.begin + k);
            }
          }
        };
        TransformTile<kWinogradTile>(
            Combine<kStep>(), products.Loader(zero, products.At(0) + t * kPanelWidth + k), store);
      });
    }
  }

  const Context& context_;
  Tiling<kStep> input_;
  Tiling<kStep> output_;
  const Tensor& weights_;
  Finish finish_;
  int64_t channels_;
  std::optional<PointMatrices> shared_;
};

template <int64_t kSize>
class WeightPass {
 public:
  static constexpr int64_t kStep = kWinogradTile + 1 - kSize;

  WeightPass(const Context& context, const Tensor& x, const Tensor& dy, const Shape& pad)
      : context_(context),
        input_(x, dy.shape(), pad),
        output_(dy, dy.shape(), {0, 0}),
        channels_(x.size(1)),
        outputs_(dy.size(1)) {}

  // Threads with different tiles sum into copies of their own.
  void Run(const Tensor& dw) const {
    const int tile_parts = TileParts(input_.count(), std::max(kFewTiles, channels_ / 4));
    std::vector<Tensor> sums = {dw};
    std::generate_n(std::back_inserter(sums), tile_parts - 1,
                    [&] { return context_.Empty(dw.shape(), dw.type(), Layout::kChannelsLast); });
    ShareOut(tile_parts, input_.count(), channels_, [&](int part, Span tiles, Span columns) {
      RunShare(tiles, columns, sums[part].data<float>());
    });
    for (int part = 1; part < tile_parts; ++part) {
      float* const total = dw.data<float>();
      const float* const term = sums[part].data<float>();
      ParallelFor(dw.count(), 1, [&](int64_t begin, int64_t end) {
        std::transform(total + begin, total + end, term + begin, total + begin, std::plus());
      });
    }
  }

 private:
  static constexpr int64_t kFilterBlock = 8 * kTileRows;

  void RunShare(Span all_tiles, Span columns, float* dw) const {
    const int64_t most = std::min(kManyTiles, all_tiles.size());
    // Strips of 16 filters, so that a product reads each tile's from one cache line.
    const int64_t strip = most * 16;
    const auto place = [=](int64_t t, int64_t k) { return k / 16 * strip + t * 16 + k % 16; };
    const PointMatrices evaluated(context_, CeilDivide(outputs_, 16) * strip);
    const PointMatrices spread(context_, most * kPanelWidth);
    const PointMatrices products(context_, kFilterBlock * kPanelWidth);
    std::array<int64_t, kFilterBlock> rows;
    std::generate(rows.begin(), rows.end(), [&, k = 0]() mutable { return place(0, k++); });
    const auto depths = Multiples<kManyTiles>(16);
    const auto product_rows = Multiples<kFilterBlock>(kPanelWidth);
    std::fill(spread.At(0), spread.At(kPoints), 0.0F);  // Columns past the last channel.
    all_tiles.ForPieces(most, 1, [&](Span tiles) {
      output_.template TransformInto<kStep>(evaluated, tiles, {0, outputs_}, Evaluate(), place);
      columns.ForPieces(kPanelWidth, kPanelWidth, [&](Span panel) {
        input_.template TransformInto<kWinogradTile>(
            spread, tiles, panel, Spread(),
            [](int64_t t, int64_t c) { return t * kPanelWidth + c; });
        Span{0, outputs_}.ForPieces(kFilterBlock, 16, [&](Span filters) {
          for (int64_t point = 0; point < kPoints; ++point) {
            cpu::MultiplyBlock({{evaluated.At(point) + place(0, filters.begin), rows.data(),
                                 filters.size(), depths.data(), tiles.size()},
                                spread.At(point),
                                RoundUp(panel.size(), Wide::kLanes),
                                products.At(point),
                                product_rows.data()});
          }
          StoreGradients(products, filters, panel, tiles.begin > all_tiles.begin, dw);
        });
      });
    });
  }

  void StoreGradients(const PointMatrices& products, Span filters, Span panel, bool accumulate,
                      float* dw) const {
    const int64_t channels = channels_;
    for (int64_t k = 0; k < filters.size(); ++k) {
      ForLanes(panel.size(), [&](auto zero, int64_t c) HWY_ATTR {
        using V = decltype(zero);
        float* const filter = dw + (filters.begin + k) * kSize * kSize * channels + panel.begin + c;
        const auto store = [&](int64_t row, const std::array<V, kSize>& line) HWY_ATTR {
#pragma GCC unroll 5
          for (int64_t column = 0; column < kSize; ++column) {
            float* const to = filter + (row * kSize + column) * channels;
            (accumulate ? line[column] + V::Load(to) : line[column]).Store(to);
          }
        };
        TransformTile<kWinogradTile>(
            Combine<kSize>(), products.Loader(zero, products.At(0) + k * kPanelWidth + c), store);
      });
    }
  }

  const Context& context_;
  Tiling<kStep> input_;
  Tiling<kStep> output_;
  int64_t channels_;
  int64_t outputs_;
};

void WinogradConvolve(const Context& context, const Tensor& x, const Tensor& weights,
                      const Shape& pad, const Finish& finish, const Tensor& y) {
  weights.size(2) == 3 ? ForwardPass<3>(context, x, weights, pad, finish, y).Run()
                       : ForwardPass<5>(context, x, weights, pad, finish, y).Run();
}

void WinogradWeightGradient(const Context& context, const Tensor& x, const Tensor& dy,
                            const Shape& pad, const Tensor& dw) {
  dw.size(2) == 3 ? WeightPass<3>(context, x, dy, pad).Run(dw)
                  : WeightPass<5>(context, x, dy, pad).Run(dw);
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(WinogradConvolve)
DOPPIO_VECTOR_FUNCTION(WinogradWeightGradient)
