#include "layers/forks/text/warp_ctc_loss_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/ctc/ctc.hpp"
#include "graph/ops/reducing/exponentials.hpp"
#include "layers/forks/text/ctc_bottoms.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {

template <typename Dtype>
void WarpCTCLossLayer<Dtype>::Lower(Lowering& g) {
  const CtcBottoms bottoms(g, this->layer_param_.ctc_loss_param().blank_index());
  const graph::Value losses =
      graph::CtcLoss(graph::LogSoftmax(bottoms.scores, 2), bottoms.labels, bottoms.blank);
  g.set_top(0, BatchMean(losses, losses.count()));
  this->RefuseTargetGradients(g);
}

DOPPIO_LAYER(WarpCTCLoss, kOnHost, LayerKind::kLoss);
DOPPIO_READS_BLOCKS(WarpCTCLoss, "ctc_loss_param");

}  // namespace caffe
