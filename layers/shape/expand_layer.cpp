#include "layers/shape/expand_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "io/blob_proto.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {

template <typename Dtype>
void ExpandLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ExpandParameter& param = this->layer_param_.expand_param();
  DOPPIO_REQUIRE(param.has_shape(),
                 "it has no shape. Give expand_param {{ shape {{ dim: ... }} }}.");
  const Shape wanted = ShapeOf(param.shape());
  DOPPIO_REQUIRE(std::all_of(wanted.begin(), wanted.end(), [](int64_t size) { return size >= 0; }),
                 "the shape {} has a negative size. To keep a size of the bottom, give 1.", wanted);
  const Shape output = BroadcastShapes(bottom[0]->dims(), wanted);
  DOPPIO_REQUIRE(top[0] != bottom[0] || output == bottom[0]->dims(),
                 "it cannot run in place, as it turns {} into {}. Give its top a new name.",
                 bottom[0]->dims(), output);
  top[0]->Resize(output);
  top[0]->set_type(bottom[0]->type());
}

template <typename Dtype>
void ExpandLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(bottom[0]->tensor().Broadcast(top[0]->dims()));
}

template <typename Dtype>
void ExpandLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                      const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    bottom[0]->set_diff(kernels::SumTo(this->context(), top[0]->diff_tensor(), bottom[0]->dims()));
  }
}

DOPPIO_LAYER(Expand, kKeepsType);

}  // namespace caffe
