#include "layers/activation/function_layers.hpp"

#include <cmath>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "layers/activation/relu_bounds.hpp"

namespace caffe {
namespace {

using kernels::Elementwise;

// The natural logarithm of a `base` option, in which -1 stands for e.
double LogOfBase(float base) {
  DOPPIO_REQUIRE(base > 0 || base == -1, "base is {}, but must be above 0, or -1 for e.", base);
  return base == -1 ? 1 : std::log(double{base});
}

}  // namespace

template <typename Dtype>
Elementwise AbsValLayer<Dtype>::function() const {
  return Elementwise(Elementwise::kAbs);
}
DOPPIO_LAYER(AbsVal, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise BNLLLayer<Dtype>::function() const {
  return Elementwise(Elementwise::kSoftplus);
}
DOPPIO_LAYER(BNLL, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise ClipLayer<Dtype>::function() const {
  const ClipParameter& param = this->layer_param_.clip_param();
  DOPPIO_REQUIRE(param.has_min() && param.has_max(), "it needs clip_param with min and max.");
  DOPPIO_REQUIRE(param.min() <= param.max(), "min, {}, is above max, {}.", param.min(),
                 param.max());
  return Elementwise(Elementwise::kClip, param.min(), param.max());
}
DOPPIO_LAYER(Clip, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise ELULayer<Dtype>::function() const {
  return Elementwise(Elementwise::kElu, this->layer_param_.elu_param().alpha());
}
DOPPIO_LAYER(ELU, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise ExpLayer<Dtype>::function() const {
  const ExpParameter& param = this->layer_param_.exp_param();
  const double log_base = LogOfBase(param.base());
  return Elementwise(Elementwise::kExp, log_base * param.scale(), log_base * param.shift());
}
DOPPIO_LAYER(Exp, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise GELULayer<Dtype>::function() const {
  const bool approximate = this->layer_param_.gelu_param().approximate();
  return Elementwise(approximate ? Elementwise::kGeluTanh : Elementwise::kGelu);
}
DOPPIO_LAYER(GELU, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise HardSwishLayer<Dtype>::function() const {
  return Elementwise(Elementwise::kHardSwish);
}
DOPPIO_LAYER(HardSwish, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise LogLayer<Dtype>::function() const {
  const LogParameter& param = this->layer_param_.log_param();
  DOPPIO_REQUIRE(param.base() != 1, "base is 1, which has no logarithms.");
  return Elementwise(Elementwise::kLog, param.scale(), param.shift(), 1 / LogOfBase(param.base()));
}
DOPPIO_LAYER(Log, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise PowerLayer<Dtype>::function() const {
  const PowerParameter& param = this->layer_param_.power_param();
  return Elementwise(Elementwise::kPower, param.scale(), param.shift(), param.power());
}
DOPPIO_LAYER(Power, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise ReLULayer<Dtype>::function() const {
  return Elementwise(Elementwise::kRelu, this->layer_param_.relu_param().negative_slope());
}

template <typename Dtype>
void ReLULayer<Dtype>::Lower(Lowering& g) {
  const ReLUParameter& param = this->layer_param_.relu_param();
  const std::optional<ReluBounds> bounds = BoundsOf(param);
  // A lower bound of 0 or more is the whole ReLU, which leaves one operation for a fusion.
  const bool only_clips = bounds && param.negative_slope() == 0;
  const graph::Value y = only_clips ? g.bottom(0) : graph::Map(function(), g.bottom(0));
  g.set_top(0, bounds ? graph::Clip(y, bounds->low, bounds->high) : y);
}
DOPPIO_LAYER(ReLU, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise ReLU6Layer<Dtype>::function() const {
  DOPPIO_REQUIRE(this->layer_param_.relu6_param().negative_slope() == 0 &&
                     this->layer_param_.relu_param().negative_slope() == 0,
                 "negative_slope is not implemented. Use a leaky ReLU, then a Clip.");
  DOPPIO_REQUIRE(!this->layer_param_.relu_param().has_maximum() &&
                     !this->layer_param_.relu_param().has_minimum(),
                 "maximum and minimum are options of a ReLU, and not of a ReLU6.");
  return Elementwise(Elementwise::kClip, 0, 6);
}
DOPPIO_LAYER(ReLU6, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise SigmoidLayer<Dtype>::function() const {
  return Elementwise(Elementwise::kSigmoid);
}
DOPPIO_LAYER(Sigmoid, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise SwishLayer<Dtype>::function() const {
  return Elementwise(Elementwise::kSwish, this->layer_param_.swish_param().beta());
}
DOPPIO_LAYER(Swish, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise TanHLayer<Dtype>::function() const {
  return Elementwise(Elementwise::kTanh);
}
DOPPIO_LAYER(TanH, kInPlace | kTuned, LayerKind::kPerItem);

template <typename Dtype>
Elementwise ThresholdLayer<Dtype>::function() const {
  return Elementwise(Elementwise::kStep, this->layer_param_.threshold_param().threshold());
}
DOPPIO_LAYER(Threshold, kInPlace | kTuned | kNoGradient, LayerKind::kPerItem);

}  // namespace caffe
