#include "kernels/epilogue.hpp"

#include "kernels/arithmetic.hpp"

namespace caffe::kernels {

ChannelAffine Compose(const Context& context, const ChannelAffine& first,
                      const ChannelAffine& second) {
  ChannelAffine both = first;
  if (second.scale.defined()) {
    both.scale = both.scale.defined() ? Multiply(context, both.scale, second.scale) : second.scale;
    both.shift = both.shift.defined() ? Multiply(context, both.shift, second.scale) : Tensor();
  }
  if (second.shift.defined()) {
    both.shift = both.shift.defined() ? Add(context, both.shift, second.shift) : second.shift;
  }
  return both;
}

Shape PerChannel(const Shape& x) { return Shape::Filled(x.rank() - 1, 1).With(0, x[1]); }

Tensor ApplyEpilogue(const Context& context, const Epilogue& epilogue, Tensor x) {
  if (epilogue.affine.scale.defined()) {
    x = Multiply(context, x, epilogue.affine.scale.Reshape(PerChannel(x.shape())));
  }
  if (epilogue.affine.shift.defined()) {
    x = Add(context, x, epilogue.affine.shift.Reshape(PerChannel(x.shape())));
  }
  if (epilogue.addend.defined()) {
    x = Add(context, x, epilogue.addend);
  }
  return epilogue.activation.kind == Elementwise::kIdentity ? x
                                                            : Map(context, epilogue.activation, x);
}

}  // namespace caffe::kernels
