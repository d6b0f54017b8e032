#include "kernels/cpu/tiled/tiles.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/cpu/convolution/operands.hpp"
#include "kernels/cpu/convolution/patches.hpp"
#include "kernels/cpu/folded_affine.hpp"
#include "kernels/cpu/product/narrow_words.hpp"
#include "kernels/cpu/product/product_worker.hpp"
#include "kernels/cpu/task_queue.hpp"
#include "kernels/cpu/tiled/tile_plan.hpp"

namespace caffe::kernels::cpu {
namespace {

// The convolution as a product, with a row for each pixel of its result.
struct Product {
  MatrixView patches;
  RightFactor filters;
  Tasks tasks;
  Finish finish;  // With nowhere to store.
  int64_t height;
  int64_t width;
};

// The rows of the convolution's result that one thread holds.
class TileBuffer {
 public:
  TileBuffer(const Context& context, const TilePlan& plan, const Product& product)
      : plan_(plan),
        product_(product),
        worker_(context, product.patches, nullptr, product.filters, product.tasks),
        memory_(context.Empty({plan.most_input_rows(), plan.row_pitch()}, ElementType::kFloat32)),
        first_pixel_(memory_.data<float>() - plan.columns().begin * plan.pixel_pitch()),
        pixels_(Axes(plan.most_input_rows(), plan.row_pitch())
                    .Then(product.width, plan.pixel_pitch())) {
    for (int64_t row = 0; row < plan.most_input_rows(); ++row) {
      float* const line = first_pixel_ + row * plan.row_pitch();
      std::fill(line + plan.columns().begin * plan.pixel_pitch(), line, 0.0F);
      std::fill(line + product.width * plan.pixel_pitch(),
                line + plan.columns().end * plan.pixel_pitch(), 0.0F);
    }
  }

  // Computes what `tile` reads. The filters of `next_channels` are fetched meanwhile.
  ImageRows Fill(const ImagePart& tile, Span next_channels) {
    const Span rows = plan_.InputRows(tile.rows);
    const int64_t kept = KeepSharedRows({tile.image, rows, tile.channels});
    const int64_t first = (tile.image * product_.height + rows.begin) * product_.width;
    const Span pixels = {first + kept * product_.width, first + rows.size() * product_.width};
    const Span depth = {0, product_.patches.columns.count()};
    Finish finish = product_.finish.From(tile.channels.begin);
    finish.floats = first_pixel_;
    pixels.ForPieces(kBlockRows, 1, [&](Span some) {
      const bool moves_on = some.end == pixels.end && next_channels.begin != tile.channels.begin;
      worker_.Run({some, tile.channels, depth, 0},
                  moves_on ? Task{{}, next_channels, depth, 0} : Task(),
                  {finish, pixels_, some.begin - first, /*cached=*/true});
    });
    return {first_pixel_, false, rows, plan_.columns(), plan_.row_pitch(), plan_.pixel_pitch()};
  }

 private:
  // Moves the rows that it has of `wanted` to the top, and counts them.
  int64_t KeepSharedRows(const ImagePart& wanted) {
    const ImagePart had = std::exchange(held_, wanted);
    if (had.image != wanted.image || had.channels.begin != wanted.channels.begin ||
        !had.rows.Has(wanted.rows.begin)) {
      return 0;
    }
    const int64_t count = std::min(had.rows.end, wanted.rows.end) - wanted.rows.begin;
    float* const top = memory_.data<float>();
    std::memmove(top, top + (wanted.rows.begin - had.rows.begin) * plan_.row_pitch(),
                 count * plan_.row_pitch() * sizeof(float));
    return count;
  }

  const TilePlan& plan_;
  const Product& product_;
  ProductWorker worker_;
  Tensor memory_;
  float* first_pixel_;
  Axes pixels_;
  ImagePart held_ = {};
};

}  // namespace

void ForEachTile(const Context& context, const Tensor& x, const ConvolutionStep& convolution,
                 const PoolingGeometry& windows,
                 FunctionRef<void(const ImageRows&, const ImagePart&)> consume) {
  const ConvolutionGeometry& geometry = convolution.geometry;
  const Filters& filters = convolution.filters;
  const Shape shape = ResultShape(geometry, x.shape(), filters.shape());
  const Algorithm algorithm = ForwardAlgorithm(context, geometry, x.shape(), filters);
  KernelLog::NoteAlgorithm(NameOf(algorithm));
  const Rounding rounding = FactorRounding(algorithm, filters);
  const Tensor w =
      FilterWords(context, 1, filters, rounding.type).Packed(context.allocator).Of(0).weights;
  const Patches patches(context, InputWords(context, x, rounding), PlacementOf(geometry),
                        geometry.kernel, shape.Sub(2), PaddingWord(rounding));
  const bool channels_last = ChannelsRunFastest(w.size(1));
  const MatrixView left = patches.Matrix(channels_last, w.size(1));
  const RightFactor right = {FilterMatrix(w, channels_last), WordsOf(rounding.type), true};
  const FoldedAffine affine(context, shape[1], filters, convolution.epilogue.affine);
  Finish finish = {nullptr, nullptr, {}, affine.scale(), affine.shift()};
  finish.activation = convolution.epilogue.activation;
  const Product product = {left, right, {left, right, Order::kFixed}, finish, shape[2], shape[3]};

  const TilePlan plan(shape, windows);
  TaskQueue queue(plan.threads(), plan.count());
  ParallelParts(plan.threads(), plan.threads(), [&](int thread, int64_t, int64_t) {
    TileBuffer buffer(context, plan, product);
    queue.Work(thread, [&](int64_t index) {
      if (const ImagePart tile = plan.At(index); tile.rows.size() > 0) {
        consume(buffer.Fill(tile, plan.At(std::min(index + 1, plan.count() - 1)).channels), tile);
      }
    });
  });
}

}  // namespace caffe::kernels::cpu
