#include "layers/normalization/base_batch_norm_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/batch_norm.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

int64_t ChannelsOf(const Shape& x) { return x.rank() == 1 ? 1 : x[x.Axis(1)]; }

}  // namespace

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::SetChannelsFrom(const Blob<Dtype>& bottom) {
  channels_ = ChannelsOf(bottom.dims());
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::Freeze(int first, int last) {
  while (this->layer_param_.param_size() < last) {
    this->layer_param_.add_param();
  }
  for (int i = first; i < last; ++i) {
    this->layer_param_.mutable_param(i)->set_lr_mult(0);
  }
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::Lower(Lowering& g) {
  const Shape input = g.bottom(0).shape();
  DOPPIO_REQUIRE(eps_ >= 0, "eps is {:g}, but must not be negative.", eps_);
  DOPPIO_REQUIRE(ChannelsOf(input) == channels_,
                 "its bottom is {}, but its statistics are for {} channels.", input, channels_);
  const graph::Value x =
      graph::Reshape(g.bottom(0), input.rank() == 1 ? Shape{input[0], 1} : input);
  const graph::Moments moments =
      uses_batch_statistics_ ? graph::ChannelMoments(x) : RunningStatistics(g);
  if (uses_batch_statistics_ && x.count() > 0) {
    Accumulate(g, moments, x.count() / channels_);
  }
  graph::Value y = graph::Standardize(x, moments, eps_);
  if (factor_index_ >= 0) {
    y = y * graph::PerChannel(g.weight(factor_index_), x) +
        graph::PerChannel(g.weight(factor_index_ + 1), x);
  }
  g.set_top(0, graph::Reshape(y, input));
}

DOPPIO_INSTANTIATE(BaseBatchNormLayer);

}  // namespace caffe
