#include "layers/vision/deconvolution_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/batch_norm.hpp"
#include "graph/ops/convolution.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

Shape EnlargedSize(const kernels::ConvolutionGeometry& geometry, const Shape& input) {
  Shape output;
  for (int axis = 0; axis < input.rank(); ++axis) {
    output.Append(geometry.stride[axis] * (input[axis] - 1) + geometry.Span(axis) -
                  geometry.pad[axis] - geometry.PadAfter()[axis]);
    DOPPIO_REQUIRE(output[axis] >= 1, "pad {} leaves an output size of {} from its input of {}.",
                   geometry.pad, output[axis], input);
  }
  return output;
}

}  // namespace

template <typename Dtype>
void DeconvolutionLayer<Dtype>::compute_output_shape() {
  this->output_shape_ = EnlargedSize(this->geometry(), this->spatial_size()).ToInts();
}

template <typename Dtype>
void DeconvolutionLayer<Dtype>::Lower(Lowering& g) {
  for (int i = 0; i < g.bottom_count(); ++i) {
    const Shape input = g.bottom(i).shape();
    this->CheckBottom(input, g.bottom(0).shape());
    const Shape size = EnlargedSize(this->geometry(), input.Sub(this->channel_axis_ + 1));
    const Shape output = input.Sub(0, this->channel_axis_).Append(this->num_output_).Append(size);
    const graph::Value x = graph::Reshape(g.bottom(i), this->Batched(input));
    const graph::Value y =
        graph::ConvTranspose(x, g.weight(0), this->Batched(output), this->geometry());
    g.set_top(i,
              graph::Reshape(this->bias_term_ ? y + graph::PerChannel(g.weight(1), y) : y, output));
  }
}

DOPPIO_LAYER(Deconvolution, kTuned);
DOPPIO_KIND_IF(Deconvolution, kPerItem, layer.convolution_param().axis() > 0);
DOPPIO_READS_BLOCKS(Deconvolution, "convolution_param");

}  // namespace caffe
