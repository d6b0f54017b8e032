#include "layers/shape/slice_layer.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

vector<int64_t> SliceLengths(const SliceParameter& param, int64_t length, int64_t parts) {
  const auto& points = param.slice_point();
  if (points.empty()) {
    DOPPIO_REQUIRE(length % parts == 0,
                   "an axis of {} does not divide among {} tops. Give slice_point.", length, parts);
    return vector<int64_t>(parts, length / parts);
  }
  DOPPIO_REQUIRE(points.size() == parts - 1, "its {} tops need {} of slice_point, not {}.", parts,
                 parts - 1, points.size());
  vector<int64_t> lengths;
  int64_t start = 0;
  for (const int64_t point : points) {
    DOPPIO_REQUIRE(point > start && point <= length,
                   "slice_point is ({}), but must rise from 1 to at most the size of the axis, {}.",
                   fmt::join(points, ", "), length);
    lengths.push_back(point - start);
    start = point;
  }
  lengths.push_back(length - start);
  return lengths;
}

}  // namespace

// As in Caffe, a single top shows the bottom before any forward pass.
template <typename Dtype>
void SliceLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  GraphLayer<Dtype>::Reshape(bottom, top);
  if (top.size() == 1 && !this->is_in_net()) {
    top[0]->ShareData(*bottom[0]);
  }
}

template <typename Dtype>
void SliceLayer<Dtype>::Lower(Lowering& g) {
  const SliceParameter& param = this->layer_param_.slice_param();
  DOPPIO_REQUIRE(!param.has_axis() || !param.has_slice_dim(),
                 "it has both axis and slice_dim. Use axis.");
  const graph::Value x = g.exact_bottom(0);
  const int axis =
      param.has_slice_dim() ? std::min<int64_t>(param.slice_dim(), INT_MAX) : param.axis();
  const graph::Values parts =
      graph::Split(x, axis, SliceLengths(param, x.size(axis), g.top_count()));
  for (int i = 0; i < g.top_count(); ++i) {
    g.set_top(i, parts[i]);
  }
}

DOPPIO_LAYER(Slice, kKeepsType);
DOPPIO_KIND_IF(Slice, kPerItem,
               layer.slice_param().axis() > 0 && layer.slice_param().slice_dim() > 0);

}  // namespace caffe
