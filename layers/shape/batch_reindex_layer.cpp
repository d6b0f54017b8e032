#include "layers/shape/batch_reindex_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/indexing.hpp"

namespace caffe {

template <typename Dtype>
void BatchReindexLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& input = bottom[0]->dims();
  const Shape& indices = bottom[1]->dims();
  DOPPIO_REQUIRE(input.rank() >= 1 && indices.rank() == 1,
                 "it takes a batch, and indices on one axis, not {} and {}.", input, indices);
  top[0]->Resize(input.With(0, indices[0]));
  top[0]->set_type(bottom[0]->type());
}

template <typename Dtype>
void BatchReindexLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(kernels::Gather(this->context(), bottom[0]->tensor(), bottom[1]->tensor()));
}

template <typename Dtype>
void BatchReindexLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                            const vector<bool>& propagate_down,
                                            const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    bottom[0]->set_diff(kernels::ScatterAdd(this->context(), top[0]->diff_tensor(),
                                            bottom[1]->tensor(), bottom[0]->shape(0)));
  }
  if (propagate_down[1]) {
    bottom[1]->diff()->Clear();
  }
}

DOPPIO_LAYER(BatchReindex, kKeepsType);

}  // namespace caffe
