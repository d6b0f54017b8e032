#include "layers/linear/reduction_layer.hpp"

#include <algorithm>

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"

namespace caffe {

template <typename Dtype>
void ReductionLayer<Dtype>::Lower(Lowering& g) {
  const ReductionParameter& param = this->layer_param_.reduction_param();
  const Shape input = g.bottom(0).shape();
  const int axis = input.Axis(param.axis());
  graph::Value terms = g.bottom(0);
  double factor = param.coeff();
  if (param.operation() == ReductionParameter::ASUM) {
    terms = graph::Map(kernels::Elementwise(kernels::Elementwise::kAbs), terms);
  } else if (param.operation() == ReductionParameter::SUMSQ) {
    terms = graph::Pow(terms, 2);
  } else if (param.operation() == ReductionParameter::MEAN) {
    factor /= std::max<int64_t>(input.count(axis), 1);
  }
  g.set_top(0, factor * graph::SumFrom(terms, axis));
}

DOPPIO_LAYER(Reduction, 0, LayerKind::kReduction);

}  // namespace caffe
