#include "kernels/attention/attend.hpp"

namespace caffe::kernels {

Tensor EmptyByPosition(const Context& context, const Shape& shape, ElementType type) {
  const Shape by_position = {shape[0], shape[2], shape[1], shape[3]};
  return context.Empty(by_position, type).SwapAxes(1, 2);
}

AttentionGradients EmptyAttentionGradients(const Context& context, const AttentionInputs& x,
                                           ElementType type) {
  const Shape shape = x.queries.shape();
  const auto is_part = [&](const Tensor& input) {
    return input.shape() == shape && input.strides()[2] == 3 * shape[1] * shape[3];
  };
  if (is_part(x.queries) && is_part(x.keys) && is_part(x.values)) {
    const Tensor all = EmptyByPosition(context, shape.With(1, 3 * shape[1]), type);
    const auto part = [&](int64_t index) { return all.Slice(1, index * shape[1], shape[1]); };
    return {part(0), part(1), part(2), Tensor()};
  }
  return {EmptyByPosition(context, shape, type), EmptyByPosition(context, x.keys.shape(), type),
          EmptyByPosition(context, x.values.shape(), type), Tensor()};
}

}  // namespace caffe::kernels
