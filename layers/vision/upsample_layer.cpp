#include "layers/vision/upsample_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/resampling.hpp"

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
void UpsampleLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& input = bottom[0]->dims();
  DOPPIO_REQUIRE(input.rank() == 4 && input.count(2) > 0,
                 "its bottom is {}, but must be N x C x H x W.", input);
  DOPPIO_REQUIRE(bottom.back()->dims() == input,
                 "its second bottom, the mask, is {}, but must be {} as its first is.",
                 bottom.back()->dims(), input);
  const Shape size = UpsampledSize(this->layer_param_.upsample_param(), input);
  DOPPIO_REQUIRE(size[0] > 0 && size[1] > 0, "its options would turn {} into images of {}.", input,
                 size);
  top[0]->Resize(input.Sub(0, 2).Append(size));
}

template <typename Dtype>
void UpsampleLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Tensor x = bottom[0]->data_tensor();
  if (bottom.size() == 1) {
    top[0]->set_data(
        kernels::Resample(this->context(), kernels::Interpolation::kNearest, x, top[0]->dims()));
    return;
  }
  const Tensor mask = bottom[1]->data()->Snapshot(x.shape(), x.type());
  top[0]->set_data(kernels::PlacePixels(this->context(), x, mask, top[0]->dims()));
  this->Save({mask});
}

template <typename Dtype>
void UpsampleLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                        const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    const Tensor dy = top[0]->diff_tensor();
    bottom[0]->set_diff(bottom.size() == 1
                            ? kernels::ResampleGradient(this->context(),
                                                        kernels::Interpolation::kNearest, dy,
                                                        bottom[0]->dims())
                            : kernels::TakePixels(this->context(), dy, this->saved(0)));
  }
  if (bottom.size() == 2 && propagate_down[1]) {
    bottom[1]->diff()->Clear();
  }
}

DOPPIO_LAYER(Upsample, kTuned);

}  // namespace caffe
