#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/cpu/convolution/winograd.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/convolution/winograd_forward.cpp"
#include "kernels/cpu/convolution/winograd_tiles.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// Transformed weights up to this size are made once for a call, and shared.
constexpr int64_t kMostSharedFloats = 1 << 20;
constexpr int64_t kLinesOfRow = (kPanelWidth + kLineFloats - 1) / kLineFloats;  // Of a panel.

// How the threads divide the work.
struct ForwardPlan {
  ForwardPlan(int64_t tiles, int64_t channels, int64_t outputs)
      : panels(CeilDivide(outputs, kPanelWidth)),
        tile_parts(TileParts(tiles, std::clamp<int64_t>(outputs / 4, 1, kFewTiles))),
        shared_floats(tiles > 2 * kFewTiles * tile_parts &&
                              channels * outputs <= kMostSharedFloats / kPoints
                          ? channels * kPanelWidth
                          : 0) {}

  int64_t panels;
  int tile_parts;
  int64_t shared_floats;  // Of each point of a panel of weights; 0 if each thread makes its own.
};

// The sizes that one thread works in.
struct ForwardShare {
  ForwardShare(int64_t all_tiles, int64_t channels, bool shares_weights)
      : tiles(std::min(shares_weights ? kFewTiles : kManyTiles, RoundUp(all_tiles, kTileRows))),
        // With few tiles, most of the work is on the weights, and a smaller block keeps them
        // nearer.
        block(tiles < kFewTiles ? std::min(1024 / kPanelWidth, kChannelBlock) : kChannelBlock),
        spread(tiles * channels),
        products(tiles * kPanelWidth),
        weights(shares_weights ? 0 : block * kPanelWidth) {}

  int64_t tiles;  // At once.
  int64_t block;  // Of channels.
  // The floats of each point.
  int64_t spread;
  int64_t products;
  int64_t weights;
};

// For each point, (tiles, channels) times (channels, outputs).
template <int64_t kSize>
class ForwardPass {
 public:
  static constexpr int64_t kStep = kWinogradTile + 1 - kSize;

  ForwardPass(const Context& context, const Tensor& x, const GroupFilters& filters,
              const Shape& pad, const Finish& finish, const Tensor& y)
      : context_(context),
        input_(x, y.shape(), pad),
        output_(y, y.shape(), {0, 0}),
        filters_(filters),
        finish_(finish),
        channels_(x.size(1)) {}

  void Run() {
    const int64_t outputs = filters_.weights.size(0);
    const ForwardPlan plan(input_.count(), channels_, outputs);
    const int64_t panels = plan.panels;
    if (plan.shared_floats > 0) {
      shared_.emplace(context_, plan.shared_floats, panels);
      ParallelFor(panels, kPoints * channels_ * kPanelWidth, [&](int64_t begin, int64_t end) {
        for (int64_t panel = begin; panel < end; ++panel) {
          Span{0, channels_}.ForPieces(kChannelBlock, 1, [&](Span channels) {
            TransformWeights(Span{0, outputs}.Piece(panel, panels, kPanelWidth), channels, *shared_,
                             shared_->At(0, panel) + channels.begin * kPanelWidth);
          });
        }
      });
    }
    ShareOut(plan.tile_parts, input_.count(), outputs,
             [&](int /*part*/, Span tiles, Span columns) { RunShare(tiles, columns); });
  }

 private:
  void RunShare(Span all_tiles, Span columns) const {
    const ForwardShare share(all_tiles.size(), channels_, shared_.has_value());
    const PointMatrices spread(context_, share.spread);
    const PointMatrices products(context_, share.products);
    const PointMatrices own(context_, share.weights);
    const auto rows = Multiples<kManyTiles>(channels_);
    const auto depths = Multiples<kChannelBlock>(1);
    const auto product_rows = Multiples<kManyTiles>(kPanelWidth);
    const std::vector<int64_t> lines = LinesOfBlock(share.block);
    all_tiles.ForPieces(share.tiles, kTileRows, [&](Span tiles) {
      input_.template TransformInto<kWinogradTile>(
          spread, tiles, {0, channels_}, Spread(),
          [&](int64_t t, int64_t c) { return t * channels_ + c; });
      columns.ForPieces(kPanelWidth, kPanelWidth, [&](Span panel) {
        Span{0, channels_}.ForPieces(share.block, 1, [&](Span channels) {
          if (!shared_) {
            TransformWeights(panel, channels, own, own.At(0));
          }
          const UpcomingLines upcoming = WeightsAfter(panel, channels, lines);
          const int64_t each = CeilDivide(upcoming.count, kPoints);
          for (int64_t point = 0; point < kPoints; ++point) {
            const float* const b = shared_ ? shared_->At(point, panel.begin / kPanelWidth) +
                                                 channels.begin * kPanelWidth
                                           : own.At(point);
            BlockProduct product = {{spread.At(point) + channels.begin, rows.data(), tiles.size(),
                                     depths.data(), channels.size()},
                                    {b, channels.size()},
                                    RoundUp(panel.size(), Wide::kLanes),
                                    products.At(point),
                                    product_rows.data(),
                                    channels.begin > 0};
            product.upcoming = shared_
                                   ? SharedAfter(b, point, channels.size(), lines)
                                   : UpcomingLines{upcoming.data, upcoming.offsets + point * each,
                                                   std::min(each, upcoming.count - point * each)};
            cpu::MultiplyBlock(product);
          }
        });
        StoreOutputs(products, tiles, panel);
      });
    });
  }

  // The cache lines of so many channels of a packed panel, or of one point of its transform.
  std::vector<int64_t> LinesOfBlock(int64_t channels) const {
    if (shared_) {
      std::vector<int64_t> offsets(channels * kLinesOfRow + kMostFetches);
      Axes(offsets.size(), kLineFloats).Offsets(0, offsets.size(), offsets.data());
      return offsets;
    }
    if (!filters_.packed) {
      return std::vector<int64_t>(kMostFetches);
    }
    const Shape& strides = filters_.weights.strides();
    const Axes lines = Axes(std::min(channels, channels_), strides[1])
                           .Then(kSize, strides[2])
                           .Then(kSize, strides[3])
                           .Then(kLinesOfRow, kLineFloats);
    std::vector<int64_t> offsets(lines.count() + kPoints + kMostFetches);
    lines.Offsets(0, lines.count(), offsets.data());
    return offsets;
  }

  // Those of the point after this one, whose weights are at `b`.
  UpcomingLines SharedAfter(const float* b, int64_t point, int64_t channels,
                            const std::vector<int64_t>& lines) const {
    return {b + (shared_->At(1) - shared_->At(0)), lines.data(),
            point + 1 < kPoints ? channels * kLinesOfRow : 0};
  }

  UpcomingLines WeightsAfter(Span panel, Span channels, const std::vector<int64_t>& lines) const {
    const int64_t count = static_cast<int64_t>(lines.size()) - kPoints - kMostFetches;
    const bool last = channels.end == channels_;
    if (shared_ || count <= 0 || (last && panel.end == filters_.weights.size(0))) {
      return {nullptr, lines.data(), 0};
    }
    return {last ? filters_.PanelAt(panel.end)
                 : filters_.PanelAt(panel.begin) + channels.end * filters_.weights.strides()[1],
            lines.data(), count};
  }

  // Makes one packed panel for each point, from `first` on.
  void TransformWeights(Span panel, Span channels, const PointMatrices& points,
                        float* first) const {
    constexpr int64_t kAtOnce = 16;
    constexpr int64_t kTaps = kSize * kSize;
    const Shape& strides = filters_.weights.strides();
    int64_t rows[kAtOnce * kTaps];
    Axes(kAtOnce, strides[1])
        .Then(kSize, strides[2])
        .Then(kSize, strides[3])
        .Offsets(0, std::size(rows), rows);
    const auto columns = Multiples<kPanelWidth>(strides[0]);
    alignas(64) float packed[kAtOnce * kTaps * kPanelWidth];
    channels.ForPieces(kAtOnce, kAtOnce, [&](Span some) HWY_ATTR {
      const float* const from = filters_.PanelAt(panel.begin) + some.begin * strides[1];
      const float* const next = from + some.size() * strides[1];
      if (!filters_.packed) {
        cpu::PackPanels({from, rows, some.size() * kTaps, columns.data(), panel.size()}, packed);
      }
      for (int64_t c = 0; c < some.size(); ++c) {
        const float* taps[kTaps];
        for (int64_t tap = 0, i = c * kTaps; tap < kTaps; ++tap, ++i) {
          taps[tap] = filters_.packed ? from + rows[i] : packed + i * kPanelWidth;
          if (!filters_.packed) {  // The channels after these, a few lines at a time.
            __builtin_prefetch(next + columns[i % kPanelWidth] +
                               rows[i / kPanelWidth * kPanelWidth]);
          }
        }
        for (int64_t k = 0; k < panel.size(); k += Wide::kLanes) {
          const auto load = [&](size_t row, size_t column)
                                HWY_ATTR { return Wide::Load(taps[row * kSize + column] + k); };
          TransformTile<kSize>(
              Evaluate(), load,
              points.Storer(first + (some.begin - channels.begin + c) * kPanelWidth + k));
        }
      }
    });
  }

  void StoreOutputs(const PointMatrices& products, Span tiles, Span panel) const {
    const Finish finish = finish_.From(panel.begin);
    alignas(64) float sums[kStep * kStep * kPanelWidth];
    int64_t pixels[kStep * kStep];
    for (int64_t t = 0; t < tiles.size(); ++t) {
      const auto tile = output_.At(tiles.begin + t);
      const int64_t width = std::min(kStep, tile.columns.end);
      int64_t count = 0;
      for (int64_t row = 0; row < std::min(kStep, tile.rows.end); ++row) {
        for (int64_t column = 0; column < width; ++column) {
          pixels[count++] = output_.Offset(tile, row, column);
        }
      }
      FetchResults(finish, pixels, count, {0, panel.size()});
      for (int64_t k = 0; k < panel.size(); k += Wide::kLanes) {
        // Each row overwrites what the one before has outside the image.
        const auto store = [&](int64_t row, const std::array<Wide, kStep>& line) HWY_ATTR {
#pragma GCC unroll 4
          for (int64_t column = 0; column < kStep; ++column) {
            line[column].Store(sums + (row * width + column) * kPanelWidth + k);
          }
        };
        TransformTile<kWinogradTile>(
            Combine<kStep>(), products.Loader(Wide(), products.At(0) + t * kPanelWidth + k), store);
      }
      cpu::FinishSums(finish, {sums, kPanelWidth, count, panel.size(), pixels});
    }
  }

  const Context& context_;
  Tiling<kStep> input_;
  Tiling<kStep> output_;
  const GroupFilters& filters_;
  Finish finish_;
  int64_t channels_;
  std::optional<PointMatrices> shared_;
};

void WinogradConvolve(const Context& context, const Tensor& x, const GroupFilters& filters,
                      const Shape& pad, const Finish& finish, const Tensor& y) {
  filters.weights.size(2) == 3 ? ForwardPass<3>(context, x, filters, pad, finish, y).Run()
                               : ForwardPass<5>(context, x, filters, pad, finish, y).Run();
}

size_t WinogradConvolveBytes(int64_t size, int64_t channels, const Shape& y) {
  const int64_t tiles = WinogradTileCount(size, y);
  const ForwardPlan plan(tiles, channels, y[1]);
  const bool shared = plan.shared_floats > 0;
  const ForwardShare share(CeilDivide(tiles, plan.tile_parts), channels, shared);
  const size_t each = PointMatrices::Bytes(share.spread) + PointMatrices::Bytes(share.products) +
                      PointMatrices::Bytes(share.weights);
  return (shared ? PointMatrices::Bytes(plan.shared_floats, plan.panels) : 0) +
         SharesAtOnce(plan.tile_parts, y[1]) * each;
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(WinogradConvolve)
DOPPIO_VECTOR_FUNCTION(WinogradConvolveBytes)
