#include "layers/forks/segnet/upsample_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/vision/resampling.hpp"

namespace caffe {
namespace {

Shape UpsampledSize(const UpsampleParameter& param, const Shape& input) {
  DOPPIO_REQUIRE(param.has_upsample_h() == param.has_upsample_w(),
                 "give both upsample_h and upsample_w, or neither.");
  if (param.has_upsample_h()) {
    return {param.upsample_h(), param.upsample_w()};
  }
  DOPPIO_REQUIRE(
      param.has_scale_h() == param.has_scale_w() && !(param.has_scale() && param.has_scale_h()),
      "give either scale, or both scale_h and scale_w.");
  const int64_t down = param.has_scale_h() ? param.scale_h() : param.scale();
  const int64_t across = param.has_scale_w() ? param.scale_w() : param.scale();
  return {input[2] * down - (param.pad_out_h() ? 1 : 0),
          input[3] * across - (param.pad_out_w() ? 1 : 0)};
}

}  // namespace

template <typename Dtype>
void UpsampleLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value x = g.bottom(0);
  const Shape input = x.shape();
  DOPPIO_REQUIRE(input.rank() == 4 && input.count(2) > 0,
                 "its bottom is {}, but must be N x C x H x W.", input);
  const graph::Value mask = g.bottom_count() == 2 ? g.bottom(1) : graph::Value();
  DOPPIO_REQUIRE(!mask.defined() || mask.shape() == input,
                 "its second bottom, the mask, is {}, but must be {} as its first is.",
                 mask.shape(), input);
  const Shape size = UpsampledSize(this->layer_param_.upsample_param(), input);
  DOPPIO_REQUIRE(size[0] > 0 && size[1] > 0, "its options would turn {} into images of {}.", input,
                 size);
  g.set_top(0, mask.defined() ? graph::PlacePixels(x, mask, size)
                              : graph::Resize(x, size, kernels::Interpolation::kNearest));
}

DOPPIO_LAYER(Upsample, kTuned, LayerKind::kPerItem);

}  // namespace caffe
