#include "layers/vision/interp_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"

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
void InterpLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  for (const Blob<Dtype>* blob : bottom) {
    DOPPIO_REQUIRE(blob->num_axes() == 4, "its bottom is {}, but must be N x C x H x W.",
                   blob->dims());
  }
  DOPPIO_REQUIRE(!options().use_blob_size() || bottom.size() == 2,
                 "use_blob_size needs a second bottom, to take the size from.");
  const Shape& input = bottom[0]->dims();
  const int64_t pad = int64_t{options().pad_beg()} + options().pad_end();
  kept_ = {input[0], input[1], input[2] + pad, input[3] + pad};
  DOPPIO_REQUIRE(
      options().pad_beg() <= 0 && options().pad_end() <= 0 && kept_[2] > 0 && kept_[3] > 0,
      "pad_beg is {} and pad_end {}, but they must be 0 or less, and leave some of its bottom of "
      "{}.",
      options().pad_beg(), options().pad_end(), input);
  const Shape size =
      bottom.size() == 2 ? bottom[1]->dims().Sub(2) : InterpolatedSize(options(), kept_);
  DOPPIO_REQUIRE(size[0] > 0 && size[1] > 0, "it cannot resize to {}. Give both height and width.",
                 size);
  top[0]->Resize(input.Sub(0, 2).Append(size));
}

template <typename Dtype>
void InterpLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(kernels::Resample(this->context(), interpolation(),
                                     Kept(bottom[0]->data_tensor()), top[0]->dims()));
}

template <typename Dtype>
void InterpLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                      const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    Tensor dx =
        kernels::ResampleGradient(this->context(), interpolation(), top[0]->diff_tensor(), kept_);
    if (kept_ != bottom[0]->dims()) {
      const Tensor whole = this->context().Zeros(bottom[0]->dims(), dx.type(), dx.layout());
      Kept(whole).CopyFrom(dx);
      dx = whole;
    }
    bottom[0]->set_diff(dx);
  }
  if (bottom.size() == 2 && propagate_down[1]) {
    bottom[1]->diff()->Clear();
  }
}

template <typename Dtype>
kernels::Interpolation InterpLayer<Dtype>::interpolation() const {
  return options().align_corners() ? kernels::Interpolation::kLinearByCorners
                                   : kernels::Interpolation::kLinearByEdges;
}

template <typename Dtype>
Tensor InterpLayer<Dtype>::Kept(const Tensor& whole) const {
  const int64_t start = -int64_t{options().pad_beg()};
  return whole.Slice(2, start, kept_[2]).Slice(3, start, kept_[3]);
}

DOPPIO_LAYER(Interp, kTuned);

}  // namespace caffe
