#include "layers/shape/slice_layer.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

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

template <typename Dtype>
void SliceLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const SliceParameter& param = this->layer_param_.slice_param();
  DOPPIO_REQUIRE(!param.has_axis() || !param.has_slice_dim(),
                 "it has both axis and slice_dim. Use axis.");
  const Shape input = bottom[0]->dims();
  axis_ = input.Axis(param.has_slice_dim() ? std::min<int64_t>(param.slice_dim(), INT_MAX)
                                           : param.axis());
  const vector<int64_t> lengths = SliceLengths(param, input[axis_], top.size());
  for (size_t i = 0; i < top.size(); ++i) {
    top[i]->Resize(input.With(axis_, lengths[i]));
    top[i]->set_type(bottom[0]->type());
  }
}

template <typename Dtype>
void SliceLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Tensor x = bottom[0]->tensor();
  int64_t start = 0;
  for (Blob<Dtype>* part : top) {
    part->set_data(x.Slice(axis_, start, part->shape(axis_)));
    start += part->shape(axis_);
  }
}

template <typename Dtype>
void SliceLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                     const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    vector<Tensor> parts;
    for (const Blob<Dtype>* part : top) {
      parts.push_back(part->diff_tensor());
    }
    bottom[0]->set_diff(kernels::Concatenate(this->context(), parts, axis_));
  }
}

DOPPIO_LAYER(Slice, kKeepsType);

}  // namespace caffe
