#include "layers/linear/matmul_layer.hpp"

#include <utility>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/batched_matmul.hpp"

namespace caffe {

template <typename Dtype>
void MatMulLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const auto factor_shape = [&](int index) {
    Shape shape = bottom[index]->dims();
    if (Transposes(index) && shape.rank() >= 2) {
      std::swap(shape[shape.rank() - 2], shape[shape.rank() - 1]);
    }
    return shape;
  };
  const Shape a = factor_shape(0);
  top[0]->Resize(kernels::BatchedProductShape(a, factor_shape(1)));
  depth_ = a[a.rank() - 1];
}

template <typename Dtype>
void MatMulLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(kernels::BatchedMatMul(this->context(), Factor(bottom, 0), Factor(bottom, 1)));
}

template <typename Dtype>
void MatMulLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                      const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Tensor dy = top[0]->diff_tensor();
  // The gradient of that factor is left * right.
  const auto pass = [&](int index, const Tensor& left, const Tensor& right) {
    if (propagate_down[index]) {
      const Tensor gradient =
          Transposes(index) ? kernels::BatchedMatMul(context, right.Transposed(), left.Transposed())
                            : kernels::BatchedMatMul(context, left, right);
      bottom[index]->set_diff(kernels::SumTo(context, gradient, bottom[index]->dims()));
    }
  };
  pass(1, Factor(bottom, 0).Transposed(), dy);
  pass(0, dy, Factor(bottom, 1).Transposed());
}

template <typename Dtype>
bool MatMulLayer<Dtype>::Transposes(int index) const {
  const MatMulParameter& param = this->layer_param_.matmul_param();
  return index == 0 ? param.transpose_a() : param.transpose_b();
}

template <typename Dtype>
Tensor MatMulLayer<Dtype>::Factor(const Blobs<Dtype>& bottom, int index) const {
  const Tensor x = bottom[index]->data_tensor();
  return Transposes(index) ? x.Transposed() : x;
}

DOPPIO_LAYER(MatMul, kTuned);

}  // namespace caffe
