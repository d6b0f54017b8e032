#include "layers/shape/crop_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void BaseCropLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(Window(bottom[0]->tensor(), top[0]->dims()));
}

template <typename Dtype>
void BaseCropLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                        const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    const Tensor dy = top[0]->diff_tensor();
    const Tensor dx = this->context().Zeros(bottom[0]->dims(), dy.type(), dy.layout());
    Window(dx, dy.shape()).CopyFrom(dy);
    bottom[0]->set_diff(dx);
  }
  if (bottom.size() == 2 && propagate_down[1]) {
    bottom[1]->diff()->Clear();
  }
}

template <typename Dtype>
Tensor BaseCropLayer<Dtype>::Window(Tensor whole, const Shape& sizes) const {
  for (int axis = 0; axis < sizes.rank(); ++axis) {
    whole = whole.Slice(axis, offsets_[axis], sizes[axis]);
  }
  return whole;
}

template <typename Dtype>
void CropLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const CropParameter& param = this->layer_param_.crop_param();
  const Shape& input = bottom[0]->dims();
  const Shape& model = bottom[1]->dims();
  const int first = input.Axis(param.axis());
  const int given = param.offset_size();
  DOPPIO_REQUIRE(model.rank() >= input.rank(),
                 "its second bottom of {} has fewer axes than its first, of {}.", model, input);
  DOPPIO_REQUIRE(
      given <= 1 || given == input.rank() - first,
      "offset has {} values, but {} axes are cropped. Give one for each, or one for all.", given,
      input.rank() - first);
  Shape& offsets = this->offsets_;
  offsets = Shape::Filled(input.rank(), 0);
  for (int axis = first; axis < input.rank(); ++axis) {
    offsets[axis] = given == 0 ? 0 : param.offset(given == 1 ? 0 : axis - first);
    DOPPIO_REQUIRE(offsets[axis] + model[axis] <= input[axis],
                   "cannot crop {} from offset {} of axis {} of {}.", model[axis], offsets[axis],
                   axis, input);
  }
  top[0]->Resize(input.Sub(0, first).Append(model.Sub(first, input.rank())));
  top[0]->set_type(bottom[0]->type());
}

template <typename Dtype>
void CropCenterLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const auto& margins = this->layer_param_.crop_center_param().crop_size();
  const Shape& input = bottom[0]->dims();
  DOPPIO_REQUIRE(margins.size() <= input.rank(), "crop_size has {} values, but its bottom is {}.",
                 margins.size(), input);
  Shape output = input;
  this->offsets_ = Shape::Filled(input.rank(), 0);
  for (int axis = 0; axis < margins.size(); ++axis) {
    this->offsets_[axis] = margins[axis];
    output[axis] -= 2 * this->offsets_[axis];
    DOPPIO_REQUIRE(margins[axis] == 0 || output[axis] > 0,
                   "cannot cut {} from both ends of axis {} of {}.", margins[axis], axis, input);
  }
  top[0]->Resize(output);
  top[0]->set_type(bottom[0]->type());
}

DOPPIO_INSTANTIATE(BaseCropLayer);
DOPPIO_LAYER(Crop, kKeepsType);
DOPPIO_LAYER(CropCenter, kKeepsType);

}  // namespace caffe
