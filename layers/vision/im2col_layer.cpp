#include "layers/vision/im2col_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/unfolding.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe {

template <typename Dtype>
void Im2colLayer<Dtype>::Lower(Lowering& g) {
  const ConvolutionParameter& param = this->layer_param_.convolution_param();
  const Shape input = g.bottom(0).shape();
  const int axis = input.Axis(param.axis());
  const Shape size = input.Sub(axis + 1);
  const kernels::ConvolutionGeometry geometry = GeometryOf(param, size);
  const Shape output_size = CheckedOutputSize(geometry, size);
  const graph::Value images =
      graph::Reshape(g.bottom(0), Shape{input.count(0, axis)}.Append(input.Sub(axis)));
  const graph::Value columns = graph::Unfold(images, geometry);
  g.set_top(
      0, graph::Reshape(columns, input.Sub(0, axis).Append(columns.size(1)).Append(output_size)));
}

DOPPIO_LAYER(Im2col, 0);
DOPPIO_READS_BLOCKS(Im2col, "convolution_param");

}  // namespace caffe
