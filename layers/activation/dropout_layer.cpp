#include "layers/activation/dropout_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/random.hpp"

namespace caffe {

template <typename Dtype>
void DropoutLayer<Dtype>::Lower(Lowering& g) {
  const DropoutParameter& param = this->layer_param_.dropout_param();
  const double ratio = param.dropout_ratio();
  const graph::Value x = g.bottom(0);
  if (this->phase_ == TEST && !param.sample_weights_test()) {
    g.set_top(0, (param.scale_train() ? 1 : 1 - ratio) * x);
    return;
  }
  DOPPIO_REQUIRE(ratio >= 0 && ratio < 1,
                 "dropout_ratio is {}, but must be at least 0 and below 1.", param.dropout_ratio());
  // The ranks of a run have one stream, and each takes its own part of the whole batch's mask.
  const graph::Value key = g.RandomKey([this, count = x.count()] {
    const int rank = this->phase_ == TRAIN ? Caffe::solver_rank() : 0;
    return this->random().Fork().Skipped(rank * count);
  });
  g.set_top(0, graph::Dropout(x, key, ratio, param.scale_train() ? 1 / (1 - ratio) : 1));
}

DOPPIO_LAYER(Dropout, kInPlace);
DOPPIO_KIND_IF(Dropout, kPerItem,
               layer.phase() == TEST && !layer.dropout_param().sample_weights_test());

}  // namespace caffe
