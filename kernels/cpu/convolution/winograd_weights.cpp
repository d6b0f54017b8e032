#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/cpu/convolution/winograd.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/convolution/winograd_weights.cpp"
#include "kernels/cpu/convolution/winograd_tiles.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kFilterBlock = 48;

// Into how many parts the tiles are cut. Each is summed into a copy of its own.
int SummedParts(int64_t tiles, int64_t channels) {
  return PartsOfSum(tiles, 256 * kManyTiles, TileParts(tiles, std::max(kFewTiles, channels / 4)));
}

// The sizes that one thread works in.
struct WeightShare {
  WeightShare(int64_t all_tiles, int64_t outputs)
      : tiles(std::min(kManyTiles, all_tiles)),
        strip(tiles * 16),
        evaluated(CeilDivide(outputs, 16) * strip),
        spread(tiles * kPanelWidth) {}

  int64_t tiles;  // At once.
  int64_t strip;  // Of 16 filters, so that a product reads each tile's from one cache line.
  // The floats of each point.
  int64_t evaluated;
  int64_t spread;
  int64_t products = kFilterBlock * kPanelWidth;
};

// For each point, (outputs, tiles) times (tiles, channels).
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

  void Run(const Tensor& dw) const {
    const int tile_parts = SummedParts(input_.count(), channels_);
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
  void RunShare(Span all_tiles, Span columns, float* dw) const {
    const WeightShare share(all_tiles.size(), outputs_);
    const int64_t strip = share.strip;
    const auto place = [=](int64_t t, int64_t k) { return k / 16 * strip + t * 16 + k % 16; };
    const PointMatrices evaluated(context_, share.evaluated);
    const PointMatrices spread(context_, share.spread);
    const PointMatrices products(context_, share.products);
    std::array<int64_t, kFilterBlock> rows;
    std::generate(rows.begin(), rows.end(), [&, k = 0]() mutable { return place(0, k++); });
    const auto depths = Multiples<kManyTiles>(16);
    const auto product_rows = Multiples<kFilterBlock>(kPanelWidth);
    const auto lines = Multiples<kFilterBlock / 16 * kManyTiles + kMostFetches>(kLineFloats);
    std::fill(spread.At(0), spread.At(kPoints), 0.0F);  // Columns past the last channel.
    all_tiles.ForPieces(share.tiles, 1, [&](Span tiles) {
      output_.template TransformInto<kStep>(evaluated, tiles, {0, outputs_}, Evaluate(), place);
      columns.ForPieces(kPanelWidth, kPanelWidth, [&](Span panel) {
        input_.template TransformInto<kWinogradTile>(
            spread, tiles, panel, Spread(),
            [](int64_t t, int64_t c) { return t * kPanelWidth + c; });
        Span{0, outputs_}.ForPieces(kFilterBlock, 16, [&](Span filters) {
          for (int64_t point = 0; point < kPoints; ++point) {
            const float* const a = evaluated.At(point) + place(0, filters.begin);
            BlockProduct product = {{a, rows.data(), filters.size(), depths.data(), tiles.size()},
                                    {spread.At(point), tiles.size()},
                                    RoundUp(panel.size(), Wide::kLanes),
                                    products.At(point),
                                    product_rows.data()};
            if (point + 1 < kPoints) {
              product.upcoming = {evaluated.At(point + 1) + place(0, filters.begin), lines.data(),
                                  CeilDivide(filters.size(), 16) * share.tiles};
            }
            cpu::MultiplyBlock(product);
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

void WinogradWeightGradient(const Context& context, const Tensor& x, const Tensor& dy,
                            const Shape& pad, const Tensor& dw) {
  dw.size(2) == 3 ? WeightPass<3>(context, x, dy, pad).Run(dw)
                  : WeightPass<5>(context, x, dy, pad).Run(dw);
}

size_t WinogradWeightGradientBytes(int64_t size, int64_t channels, const Shape& dy) {
  const int64_t tiles = WinogradTileCount(size, dy);
  const int parts = SummedParts(tiles, channels);
  const WeightShare share(CeilDivide(tiles, parts), dy[1]);
  const size_t each = PointMatrices::Bytes(share.evaluated) + PointMatrices::Bytes(share.spread) +
                      PointMatrices::Bytes(share.products);
  const Shape copies = {parts - 1, dy[1], channels, size, size};
  return copies.count() * sizeof(float) + SharesAtOnce(parts, channels) * each;
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(WinogradWeightGradient)
DOPPIO_VECTOR_FUNCTION(WinogradWeightGradientBytes)
