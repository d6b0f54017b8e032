#include "layers/forks/text/ctc_greedy_decoder_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/ctc/ctc.hpp"
#include "graph/ops/reducing/reductions.hpp"
#include "graph/ops/shape.hpp"
#include "layers/forks/text/ctc_bottoms.hpp"

namespace caffe {

template <typename Dtype>
void CTCGreedyDecoderLayer<Dtype>::Lower(Lowering& g) {
  const CTCDecoderParameter& options = this->layer_param_.ctc_decoder_param();
  const CtcBottoms bottoms(g, options.blank_index());
  const Shape shape = bottoms.scores.shape();
  const graph::Value best = graph::ArgMax(graph::StopGradient(bottoms.scores), 2);
  const graph::Value read = graph::CtcCollapse(graph::Reshape(best, shape.Sub(0, 2)), bottoms.blank,
                                               options.ctc_merge_repeated());
  if (bottoms.labels.defined()) {
    const graph::Value accuracies =
        graph::CtcAccuracies(read, bottoms.labels, {shape[2], bottoms.blank});
    g.set_top(0, graph::Reshape(accuracies, {1, 2, 1, 1}));
  } else {
    g.set_top(0, graph::Reshape(graph::Cast(read, g.real_type()), {shape[1], shape[0], 1, 1}));
  }
}

DOPPIO_LAYER(CTCGreedyDecoder, kNoGradient | kOnHost);
DOPPIO_KIND_IF(CTCGreedyDecoder, kGivesIndices, layer.bottom_size() < 2);
DOPPIO_READS_BLOCKS(CTCGreedyDecoder, "ctc_decoder_param");

}  // namespace caffe
