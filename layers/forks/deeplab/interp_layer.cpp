#include "layers/forks/deeplab/interp_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/resampling.hpp"

namespace caffe {
namespace {

// The top's height and width, for a bottom that has `kept` left.
Shape InterpolatedSize(const InterpParameter& param, const Shape& kept) {
  const int64_t zoom = param.zoom_factor();
  const int64_t shrink = param.shrink_factor();
  DOPPIO_REQUIRE(zoom >= 1 && shrink >= 1,
                 "zoom_factor is {} and shrink_factor {}, but both must be at least 1.", zoom,
                 shrink);
  if (zoom == 1 && shrink == 1 && (param.height() != 0 || param.width() != 0)) {
    return {param.height(), param.width()};
  }
  DOPPIO_REQUIRE(
      param.has_zoom_factor() || param.has_shrink_factor(),
      "it needs a size: height and width, zoom_factor, shrink_factor, or a second bottom.");
  return {(kept[2] - 1) / shrink * zoom + 1, (kept[3] - 1) / shrink * zoom + 1};
}

}  // namespace

template <typename Dtype>
void InterpLayer<Dtype>::Lower(Lowering& g) {
  for (const graph::Value bottom : g.bottoms()) {
    DOPPIO_REQUIRE(bottom.rank() == 4, "its bottom is {}, but must be N x C x H x W.",
                   bottom.shape());
  }
  DOPPIO_REQUIRE(!options().use_blob_size() || g.bottom_count() == 2,
                 "use_blob_size needs a second bottom, to take the size from.");
  const Shape input = g.bottom(0).shape();
  const int64_t pad = int64_t{options().pad_beg()} + options().pad_end();
  const Shape kept = {input[0], input[1], input[2] + pad, input[3] + pad};
  DOPPIO_REQUIRE(
      options().pad_beg() <= 0 && options().pad_end() <= 0 && kept[2] > 0 && kept[3] > 0,
      "pad_beg is {} and pad_end {}, but they must be 0 or less, and leave some of its bottom of "
      "{}.",
      options().pad_beg(), options().pad_end(), input);
  const Shape size =
      g.bottom_count() == 2 ? g.bottom(1).shape().Sub(2) : InterpolatedSize(options(), kept);
  DOPPIO_REQUIRE(size[0] > 0 && size[1] > 0, "it cannot resize to {}. Give both height and width.",
                 size);
  const int64_t start = -int64_t{options().pad_beg()};
  const graph::Value x =
      kept == input ? g.bottom(0) : graph::Slice(g.bottom(0), {0, 0, start, start}, kept);
  const kernels::Interpolation interpolation = options().align_corners()
                                                   ? kernels::Interpolation::kLinearAlignCorners
                                                   : kernels::Interpolation::kLinearHalfPixel;
  g.set_top(0, graph::Resize(x, size, interpolation));
}

DOPPIO_LAYER(Interp, kTuned, LayerKind::kPerItem);

}  // namespace caffe
