#include "layers/shape/crop_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void CropLayer<Dtype>::Lower(Lowering& g) {
  const CropParameter& param = this->layer_param_.crop_param();
  const Shape input = g.bottom(0).shape();
  const Shape model = g.bottom(1).shape();
  const int first = input.Axis(param.axis());
  const int given = param.offset_size();
  DOPPIO_REQUIRE(model.rank() >= input.rank(),
                 "its second bottom of {} has fewer axes than its first, of {}.", model, input);
  DOPPIO_REQUIRE(
      given <= 1 || given == input.rank() - first,
      "offset has {} values, but {} axes are cropped. Give one for each, or one for all.", given,
      input.rank() - first);
  Shape offsets = Shape::Filled(input.rank(), 0);
  for (int axis = first; axis < input.rank(); ++axis) {
    offsets[axis] = given == 0 ? 0 : param.offset(given == 1 ? 0 : axis - first);
    DOPPIO_REQUIRE(offsets[axis] + model[axis] <= input[axis],
                   "cannot crop {} from offset {} of axis {} of {}.", model[axis], offsets[axis],
                   axis, input);
  }
  const Shape output = input.Sub(0, first).Append(model.Sub(first, input.rank()));
  g.set_top(0, graph::Slice(g.exact_bottom(0), offsets, output));
}

template <typename Dtype>
void CropCenterLayer<Dtype>::Lower(Lowering& g) {
  const auto& margins = this->layer_param_.crop_center_param().crop_size();
  const Shape input = g.bottom(0).shape();
  DOPPIO_REQUIRE(margins.size() <= input.rank(), "crop_size has {} values, but its bottom is {}.",
                 margins.size(), input);
  Shape output = input;
  Shape offsets = Shape::Filled(input.rank(), 0);
  for (int axis = 0; axis < margins.size(); ++axis) {
    offsets[axis] = margins[axis];
    output[axis] -= 2 * offsets[axis];
    DOPPIO_REQUIRE(margins[axis] == 0 || output[axis] > 0,
                   "cannot cut {} from both ends of axis {} of {}.", margins[axis], axis, input);
  }
  g.set_top(0, graph::Slice(g.exact_bottom(0), offsets, output));
}

DOPPIO_LAYER(Crop, kKeepsType);
DOPPIO_KIND_IF(Crop, kPerItem, layer.crop_param().axis() > 0);
DOPPIO_LAYER(CropCenter, kKeepsType);

}  // namespace caffe
