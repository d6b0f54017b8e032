// The kernels that run a convolution and the windows after it tile by tile.
#include "kernels/tiled.hpp"

#include "kernels/cpu/convolution/depthwise_rows.hpp"
#include "kernels/cpu/convolution/operands.hpp"
#include "kernels/cpu/finished_result.hpp"
#include "kernels/cpu/product/product_tasks.hpp"
#include "kernels/cpu/tiled/pool_rows.hpp"
#include "kernels/cpu/tiled/tile_plan.hpp"
#include "kernels/cpu/tiled/tiles.hpp"

namespace caffe::kernels::cpu {
namespace {

bool GainsFromTiles(const Context& context, const ConvolutionGeometry& geometry, const Shape& x,
                    const Shape& weights) {
  if (geometry.groups != 1 || x.rank() != 4 || x.count() == 0 || weights[0] < kLineFloats ||
      weights.count(1) > kMostLayerDepth) {
    return false;
  }
  Context in_floats = context;
  in_floats.bfloat16 = false;
  return Choose(in_floats, geometry, Pass::kForward, x, ResultShape(geometry, x, weights)) ==
         Algorithm::kDirect;
}

bool Fits(const Context& context, const Tensor& x, const ConvolutionStep& first) {
  return x.type() != ElementType::kFloat64 &&
         GainsFromTiles(context, first.geometry, x.shape(), first.filters.shape());
}

Tensor ConvolveTwice(const Context& context, const Tensor& x, const ConvolutionStep& first,
                     const ConvolutionStep& second) {
  if (!Fits(context, x, first) || IntegersOf(second.filters) != nullptr) {
    return kernels::ConvolveTwice.Reference(context, x, first, second);
  }
  const Shape between = ResultShape(first.geometry, x.shape(), first.filters.shape());
  const PoolingGeometry windows = WindowsOf(second.geometry, between);
  const FinishedResult result(context, windows.OutputShape(between), second.filters,
                              second.epilogue);
  const ResultImages y(result.finish(), result.tensor());
  const DepthwiseFilters filters(context, PlacementOf(second.geometry), WeightsOf(second.filters));
  ForEachTile(context, x, first, windows, [&](const ImageRows& rows, const ImagePart& part) {
    ConvolveDepthwiseRows(rows, filters, y, part);
  });
  return result.tensor();
}

Tensor ConvolveAndPool(const Context& context, const Tensor& x, const ConvolutionStep& first,
                       const PoolingGeometry& windows, const Rounding& rounding) {
  if (!Fits(context, x, first)) {
    return kernels::ConvolveAndPool.Reference(context, x, first, windows, rounding);
  }
  Epilogue only_rounding;
  only_rounding.rounding = rounding;
  const FinishedResult result(context, windows.OutputShape({x.size(0), first.filters.shape()[0]}),
                              {}, only_rounding);
  const ResultImages y(result.finish(), result.tensor());
  ForEachTile(context, x, first, windows, [&](const ImageRows& rows, const ImagePart& part) {
    MaxPoolRows(rows, windows, y, part);
  });
  return result.tensor();
}

size_t TileBytes(const Context& /*context*/, const Shape& between, const PoolingGeometry& windows) {
  const TilePlan plan(between, windows);
  return plan.threads() * plan.most_input_rows() * plan.row_pitch() * sizeof(float);
}

DOPPIO_TUNED_KERNEL(kCpu, GainsFromTiles);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveTwice);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveAndPool);
DOPPIO_TUNED_KERNEL(kCpu, TileBytes);

}  // namespace
}  // namespace caffe::kernels::cpu
