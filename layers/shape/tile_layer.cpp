#include "layers/shape/tile_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {

template <typename Dtype>
void TileLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const TileParameter& param = this->layer_param_.tile_param();
  DOPPIO_REQUIRE(param.tiles() >= 1, "tiles is {}, but must be at least 1.", param.tiles());
  const Shape& input = bottom[0]->dims();
  const int axis = input.Axis(param.axis());
  tiled_ = {input.count(0, axis), param.tiles(), input.count(axis)};
  top[0]->Resize(input.With(axis, input[axis] * param.tiles()));
  top[0]->set_type(bottom[0]->type());
}

template <typename Dtype>
void TileLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor tile = context.Reshaped(bottom[0]->tensor(), tiled_.With(1, 1));
  top[0]->set_data(context.Plain(tile.Broadcast(tiled_)).Reshape(top[0]->dims()));
}

template <typename Dtype>
void TileLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                    const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    const Context& context = this->context();
    const Tensor dy = context.Reshaped(top[0]->diff_tensor(), tiled_);
    bottom[0]->set_diff(kernels::SumTo(context, dy, tiled_.With(1, 1)));
  }
}

DOPPIO_LAYER(Tile, kKeepsType);

}  // namespace caffe
