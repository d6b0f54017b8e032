// Attention in float32, in one launch. A block of queries goes through the keys a step at a time,
// and sums its result under the largest score so far, so scores exist only in registers.
#include "kernels/cuda/attention/attention_scores.hpp"
#include "kernels/cuda/attention/float_tiles.hpp"
#include "kernels/cuda/attention/running_softmax.hpp"
#include "kernels/cuda/attention/tiled.hpp"

namespace caffe::kernels::cuda {
namespace {

struct AttentionTiles {
  TilePair scores;
  Tile<kStepRows> values;
};

}  // namespace

void AttendInFloat32(const Context& context, const AttentionInputs& inputs, const Tensor& y) {
  const Attending<float> x(context, inputs);
  const HeadBlocks blocks(y.shape(), /*last_first=*/true);
  const HeadMatrices<float> results(context, y);
  ForEachBlock<kAttentionThreads, AttentionTiles>(
      context, blocks.count(), [=] DOPPIO_ON_GPU(const Block& block, AttentionTiles& tiles) {
        const HeadBlocks::Place at = blocks(block);
        const HeadMatrix<float> queries = x.queries(at.item, at.head);
        const HeadMatrix<float> keys = x.keys(at.item, at.head / x.heads_a_group);
        const HeadMatrix<float> values = x.values(at.item, at.head / x.heads_a_group);
        RunningSoftmax softmax;
        ResultSums sums = {};
        tiles.scores.Start(block, queries, at.top);
        for (int step = 0; step < x.Reach(at.top); step += kStepRows) {
          // The barriers of Dots also keep this load from the last step's reads.
          StepSums weights = tiles.scores.Dots(block, queries, at.top, keys, step);
          tiles.values.Load(block, values, step, at.left);
          const ScoreTile tile = {at.item, at.head, at.top, step};
          x.Score(block, tile, weights);
          softmax.Take(block, weights);
          x.Drop(block, tile, weights);
          sums.ScaleRows(softmax.correction);
          block.Sync();
          AddWeighted(block, weights, tiles.values, sums);
        }
        const float inverses[2] = {softmax.InverseTotal(block, 0), softmax.InverseTotal(block, 1)};
        sums.ScaleRows(inverses);
        results(at.item, at.head).Store(block, at.top, at.left, sums);
      });
}

}  // namespace caffe::kernels::cuda
