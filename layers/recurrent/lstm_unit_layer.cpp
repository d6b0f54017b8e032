#include "layers/recurrent/lstm_unit_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/recurrent.hpp"

namespace caffe {
namespace {

// (1, N, width) as a plain matrix.
Tensor StreamRows(const Context& context, const Tensor& step) {
  return context.Plain(step).Reshape(step.shape().Sub(1));
}

kernels::StepSum NothingCarried(const Context& context, const Tensor& own, const Tensor& cont) {
  return {own, context.Zeros(own.shape(), own.type()), context.Plain(cont)};
}

}  // namespace

template <typename Dtype>
void LSTMUnitLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& c = bottom[0]->dims();
  DOPPIO_REQUIRE(c.rank() == 3 && c[0] == 1 && bottom[1]->dims() == c.With(2, 4 * c[2]) &&
                     bottom[2]->dims() == c.Sub(0, 2),
                 "its bottoms must be 1 x N x H, 1 x N x 4H and 1 x N, not {}, {} and {}.", c,
                 bottom[1]->dims(), bottom[2]->dims());
  top[0]->Resize(c);
  top[1]->Resize(c);
}

template <typename Dtype>
void LSTMUnitLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor c = StreamRows(context, bottom[0]->data_tensor());
  const Tensor x = StreamRows(context, bottom[1]->data_tensor());
  const kernels::LstmCells cells = {context.EmptyLike(c), context.EmptyLike(c),
                                    context.EmptyLike(x)};
  kernels::LstmStep(context, NothingCarried(context, x, bottom[2]->data_tensor()), c, cells);
  top[0]->set_data(cells.c);
  top[1]->set_data(cells.h);
  this->Save({cells.h, cells.c, cells.gates});
}

template <typename Dtype>
void LSTMUnitLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                        const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const kernels::LstmCells cells = {this->saved(0), this->saved(1), this->saved(2)};
  const Tensor dc = StreamRows(context, top[0]->diff_tensor());
  const Tensor dh = StreamRows(context, top[1]->diff_tensor());
  const kernels::LstmGradients gradients = {context.EmptyLike(cells.gates),
                                            dc.Clone(Layout::kPlain, context.allocator)};
  kernels::LstmStepGradient(context, StreamRows(context, bottom[0]->data_tensor()), cells,
                            NothingCarried(context, dh, bottom[2]->data_tensor()), gradients);
  if (propagate_down[0]) {
    bottom[0]->set_diff(gradients.c);
  }
  if (propagate_down[1]) {
    bottom[1]->set_diff(gradients.input);
  }
  if (propagate_down[2]) {
    bottom[2]->diff()->Clear();
  }
}

DOPPIO_LAYER(LSTMUnit, kTuned);

}  // namespace caffe
