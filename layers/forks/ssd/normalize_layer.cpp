#include "layers/forks/ssd/normalize_layer.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/l2_norm.hpp"
#include "kernels/epilogue.hpp"

namespace caffe {

template <typename Dtype>
void NormalizeLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const LayerParameter& param = this->layer_param_;
  const string& type = face_options().normalize_type();
  DOPPIO_REQUIRE(type == "L2" || type == "L1", "normalize_type is {:?}, but must be L2 or L1.",
                 type);
  DOPPIO_REQUIRE(!face_options().fix_gradient(), "fix_gradient is not implemented.");
  DOPPIO_REQUIRE(!param.has_norm_param() || !param.has_normalize_param(),
                 "it has both norm_param, which is SSD's, and normalize_param. Give one.");
  DOPPIO_REQUIRE(options().eps() >= 0, "eps is {}, but must not be negative.", options().eps());
  const int64_t channels = bottom[0]->shape(1);
  if (!param.has_normalize_param()) {
    this->DeclareWeights(
        {{options().channel_shared() ? Shape() : Shape{channels},
          options().has_scale_filler() ? options().scale_filler() : ConstantFill(1)}});
  } else {
    this->DeclareWeights({});
  }
}

template <typename Dtype>
typename NormalizeLayer<Dtype>::Norm NormalizeLayer<Dtype>::norm() const {
  if (this->layer_param_.has_normalize_param()) {
    return {false, face_options().normalize_type() == "L1", 1e-6};
  }
  return {options().across_spatial(), false, options().eps()};
}

template <typename Dtype>
void NormalizeLayer<Dtype>::Lower(Lowering& g) {
  Shape shape = g.bottom(0).shape();
  DOPPIO_REQUIRE(shape.rank() >= 2, "its bottom of {} has no channels.", shape);
  while (this->layer_param_.has_normalize_param() && shape.rank() < 4) {
    shape.Append(1);
  }
  const graph::Value x = graph::Reshape(g.bottom(0), shape);
  const graph::Value factors = g.weight_count() > 0 ? g.weight(0) : graph::Full(x, {}, 1);
  DOPPIO_REQUIRE(options().channel_shared() || x.size(1) == factors.count(),
                 "its bottom is {}, but its weights are for {} channels.", shape, factors.count());
  const auto [across_spatial, l1, eps] = norm();
  const Shape each =
      across_spatial ? Shape::Filled(shape.rank(), 1).With(0, shape[0]) : shape.With(1, 1);
  const kernels::Elementwise magnitude(kernels::Elementwise::kAbs);
  const graph::Value norms = l1 ? graph::SumTo(graph::Map(magnitude, x), each) + eps
                                : graph::Pow(graph::SumTo(x * x, each) + eps, 0.5);
  const Shape by_channel = options().channel_shared() ? Shape() : kernels::PerChannel(shape);
  g.set_top(
      0, l1 ? x / norms
            : graph::L2Normalization(x, graph::Reshape(factors, by_channel), across_spatial, eps));
  if (g.top_count() > 1) {
    g.set_top(1, face_options().bp_norm() ? norms : graph::StopGradient(norms));
  }
}

DOPPIO_LAYER(Normalize, kInPlace | kTuned, LayerKind::kPerItem);
DOPPIO_KIND_IF(Normalize, kSurrogateGradient,
               layer.top_size() > 1 && !layer.normalize_param().bp_norm());
DOPPIO_READS_BLOCKS(Normalize, "norm_param");

}  // namespace caffe
