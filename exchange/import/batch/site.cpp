#include "exchange/import/batch/site.hpp"

namespace caffe::from_onnx {

BatchAxis Broadcasting(const Site& site, int inputs) {
  const int rank = site.result().rank();
  inputs = std::min(inputs, site.node.input_size());
  std::optional<BatchAxis> place;
  for (int input = 0; input < inputs; ++input) {
    if (std::optional<BatchAxis> own = site.PlaceOf(input)) {
      const int64_t size = site.shape(input)[own->axis];
      own->axis += rank - site.shape(input).rank();
      RequireIndependentItems(own->axis >= 0 && size == site.result()[own->axis] &&
                              place.value_or(*own) == *own);
      place = own;
    }
  }
  RequireIndependentItems(place.has_value());
  for (int input = 0; input < inputs; ++input) {
    const int axis = site.IsShared(input) ? place->axis - (rank - site.shape(input).rank()) : -1;
    if (axis >= 0) {
      site.node.set_input(input, site.graph.Collapsed(site.node.input(input), axis));
    }
  }
  return *place;
}

BatchAxis ByElement(const Site& site) { return Broadcasting(site); }

BatchAxis Without(const Shape& axes, BatchAxis place) {
  place.axis -= static_cast<int>(
      std::count_if(axes.begin(), axes.end(), [&](int64_t axis) { return axis < place.axis; }));
  return place;
}

std::optional<BatchAxis> FirstPlace(const Site& site) {
  std::optional<BatchAxis> place;
  for (int input = 0; input < site.node.input_size() && !place; ++input) {
    place = site.PlaceOf(input);
  }
  return place;
}

}  // namespace caffe::from_onnx
