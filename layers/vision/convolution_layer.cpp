#include "layers/vision/convolution_layer.hpp"

#include "framework/int8/simulation.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/convolution.hpp"
#include "graph/ops/shape.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe {

template <typename Dtype>
void ConvolutionLayer<Dtype>::compute_output_shape() {
  this->output_shape_ = CheckedOutputSize(this->geometry(), this->spatial_size()).ToInts();
}

template <typename Dtype>
void ConvolutionLayer<Dtype>::Lower(Lowering& g) {
  const ProductOperands operands(this->layer_param_, g);
  for (int i = 0; i < g.bottom_count(); ++i) {
    const Shape input = g.bottom(i).shape();
    this->CheckBottom(input, g.bottom(0).shape());
    const kernels::ConvolutionGeometry geometry = this->GeometryOver(input);
    const Shape size = CheckedOutputSize(geometry, input.Sub(this->channel_axis_ + 1));
    const Shape output = input.Sub(0, this->channel_axis_).Append(this->num_output_).Append(size);
    const graph::Value x = graph::Reshape(operands.Input(g.bottom(i)), this->Batched(input));
    const graph::Value y = graph::Conv(x, operands.weights(), operands.bias(), geometry);
    g.set_top(i, graph::Reshape(y, output));
  }
}

DOPPIO_LAYER(Convolution, kTuned, LayerKind::kQuantizable);
DOPPIO_KIND_IF(Convolution, kPerItem, layer.convolution_param().axis() > 0);

}  // namespace caffe
