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

// Rewrites the spellings of the converters for HiSilicon's chips. In those a size beats a scale.
void Respell(UpsampleParameter* param) {
  DOPPIO_REQUIRE(param->has_height() == param->has_width(),
                 "give both height and width, or neither.");
  DOPPIO_REQUIRE(param->has_height_scale() == param->has_width_scale(),
                 "give both height_scale and width_scale, or neither.");
  DOPPIO_REQUIRE(!(param->has_height() && param->has_upsample_h()) &&
                     !(param->has_height_scale() && (param->has_scale() || param->has_scale_h())),
                 "it has its size or its scale in two spellings. Use one.");
  if (param->has_height()) {
    param->set_upsample_h(param->height());
    param->set_upsample_w(param->width());
    param->clear_height();
    param->clear_width();
  }
  if (param->has_height_scale()) {
    param->set_scale_h(param->height_scale());
    param->set_scale_w(param->width_scale());
    param->clear_height_scale();
    param->clear_width_scale();
  }
}

}  // namespace

template <typename Dtype>
void UpsampleLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  if (this->layer_param_.has_upsample_param()) {
    Respell(this->layer_param_.mutable_upsample_param());
  }
}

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
  const UpsampleParameter& param = this->layer_param_.upsample_param();
  DOPPIO_REQUIRE(!mask.defined() || !param.has_mode(),
                 "mode is for one bottom. With two, the second is the mask of a Pooling layer.");
  const Shape size = UpsampledSize(param, input);
  DOPPIO_REQUIRE(size[0] > 0 && size[1] > 0, "its options would turn {} into images of {}.", input,
                 size);
  const auto how = param.mode() == UpsampleParameter::BILINEAR
                       ? kernels::Interpolation::kLinearAlignCorners
                       : kernels::Interpolation::kNearest;
  g.set_top(0, mask.defined() ? graph::PlacePixels(x, mask, size) : graph::Resize(x, size, how));
}

DOPPIO_LAYER(Upsample, kTuned, LayerKind::kPerItem);

}  // namespace caffe
