#include "layers/linear/affine_layers.hpp"

#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "layers/linear/operand_axes.hpp"

namespace caffe {

template <typename Dtype>
void AffineLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Options o = options();
  given_ = static_cast<int>(bottom.size()) - 1;
  const Shape shape =
      given_ > 0 ? bottom[1]->dims() : LearnedOperandShape(bottom[0]->dims(), o.axis, o.num_axes);
  vector<WeightSpec> operands;
  if (o.scales) {
    operands.push_back({shape, o.scale_filler != nullptr ? *o.scale_filler : ConstantFill(1)});
  }
  if (o.shifts) {
    operands.push_back({shape, *o.bias_filler});
  }
  this->DeclareWeights({operands.begin() + given_, operands.end()});
}

template <typename Dtype>
void AffineLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  aligned_ = AlignedOperandShape(bottom[0]->dims(), Operand(bottom, 0).dims(), options().axis);
  top[0]->ReshapeLike(*bottom[0]);
}

template <typename Dtype>
bool AffineLayer<Dtype>::IsChannelAffine() const {
  return given_ == 0 && options().axis == 1 && this->blobs_[0]->num_axes() == 1;
}

template <typename Dtype>
kernels::ChannelAffine AffineLayer<Dtype>::channel_affine() const {
  return {options().scales ? this->weight(0) : Tensor(),
          options().shifts ? this->weight(this->blobs_.size() - 1) : Tensor()};
}

template <typename Dtype>
void AffineLayer<Dtype>::AddAffineGradient(const kernels::ChannelAffine& gradient) {
  for (int i = 0; i < static_cast<int>(this->blobs_.size()); ++i) {
    if (this->param_propagate_down(i)) {
      this->AddWeightGradient(i, options().scales && i == 0 ? gradient.scale : gradient.shift);
    }
  }
}

template <typename Dtype>
void AffineLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Options o = options();
  Tensor y = bottom[0]->data_tensor();
  if (o.scales) {
    y = kernels::Multiply(this->context(), y, Aligned(Operand(bottom, 0)));
  }
  if (o.shifts) {
    y = kernels::Add(this->context(), y, Aligned(Operand(bottom, o.scales ? 1 : 0)));
  }
  top[0]->set_data(y);
}

template <typename Dtype>
void AffineLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                      const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Options o = options();
  const Tensor dy = top[0]->diff_tensor();
  if (o.scales) {
    PassGradient(bottom, propagate_down, 0, [&] {
      return kernels::SumTo(context, kernels::Multiply(context, dy, bottom[0]->data_tensor()),
                            aligned_);
    });
  }
  if (o.shifts) {
    PassGradient(bottom, propagate_down, o.scales ? 1 : 0,
                 [&] { return kernels::SumTo(context, dy, aligned_); });
  }
  if (propagate_down[0]) {
    bottom[0]->set_diff(o.scales ? kernels::Multiply(context, dy, Aligned(Operand(bottom, 0)))
                                 : dy);
  }
}

template <typename Dtype>
Blob<Dtype>& AffineLayer<Dtype>::Operand(const Blobs<Dtype>& bottom, int index) const {
  return index < given_ ? *bottom[1] : *this->blobs_[index - given_];
}

template <typename Dtype>
Tensor AffineLayer<Dtype>::Aligned(const Blob<Dtype>& operand) const {
  return this->context().Reshaped(operand.data_tensor(), aligned_);
}

template <typename Dtype>
void AffineLayer<Dtype>::PassGradient(const Blobs<Dtype>& bottom,
                                      const vector<bool>& propagate_down, int index,
                                      const std::function<Tensor()>& gradient) {
  if (index < given_ && propagate_down[1]) {
    bottom[1]->set_diff(gradient());
  } else if (index >= given_ && this->param_propagate_down(index - given_)) {
    this->AddWeightGradient(index - given_, gradient());
  }
}

DOPPIO_INSTANTIATE(AffineLayer);

template <typename Dtype>
typename AffineLayer<Dtype>::Options ScaleLayer<Dtype>::options() const {
  const ScaleParameter& p = this->layer_param_.scale_param();
  return {
      p.axis(),        p.num_axes(), true, p.bias_term(), p.has_filler() ? &p.filler() : nullptr,
      &p.bias_filler()};
}
DOPPIO_LAYER(Scale, kInPlace);

template <typename Dtype>
typename AffineLayer<Dtype>::Options BiasLayer<Dtype>::options() const {
  const BiasParameter& p = this->layer_param_.bias_param();
  return {p.axis(), p.num_axes(), false, true, nullptr, &p.filler()};
}
DOPPIO_LAYER(Bias, kInPlace);

}  // namespace caffe
