// Attention in bfloat16, in one launch. A block of queries goes through the keys a step at a time,
// and sums its result under the largest score so far.
#include "kernels/cuda/attention/narrow_scores.hpp"
#include "kernels/cuda/attention/running_softmax.hpp"
#include "kernels/cuda/attention/tiled.hpp"

namespace caffe::kernels::cuda {
namespace {

template <typename Form>
struct NarrowForward {
  struct Shared {
    typename Form::Rows queries;
    typename Form::Step steps[2];  // Of keys and values.
  };

  DOPPIO_IN_BLOCK void operator()(const Block& block, Shared& shared) const {
    const HeadBlocks::Place at = blocks(block);
    const HeadMatrix<BFloat16> keys = x.keys(at.item, at.head / x.heads_a_group);
    const HeadMatrix<BFloat16> values = x.values(at.item, at.head / x.heads_a_group);
    shared.steps[0].StartLoading(block, keys, values, 0);
    shared.queries.StartLoading(block, x.queries(at.item, at.head), at.top);
    const int reach = x.Reach(at.top);
    RunningSoftmax softmax;
    ResultSums sums = {};
    for (int step = 0, turn = 0; step < reach; step += kNarrowStep, turn ^= 1) {
      AwaitCopies(block);
      NarrowScores weights;
      StartDots(block, shared.queries, shared.steps[turn].first, weights);
      if (step + kNarrowStep < reach) {
        shared.steps[turn ^ 1].StartLoading(block, keys, values, step + kNarrowStep);
      }
      AwaitProducts(weights);
      const ScoreTile tile = {at.item, at.head, at.top, step};
      Form::Score(block, x, tile, weights);
      softmax.Take(block, weights, Form::ScaleLeft(x));
      Form::Drop(block, x, tile, weights);
      sums.ScaleRows(softmax.correction);
      StartAdding(block, RoundedScores(weights), shared.steps[turn].second.From(at.left), sums);
      AwaitProducts(sums);
    }
    const float inverses[2] = {softmax.InverseTotal(block, 0), softmax.InverseTotal(block, 1)};
    sums.ScaleRows(inverses);
    results(at.item, at.head).Store(block, at.top, at.left, sums);
    DOPPIO_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int query = at.top + sums.Row(block, half);
      if (statistics != nullptr && at.left == 0 && block.lane() % 4 == 0 && query < x.query_count) {
        statistics[x.QueryNumber(at.item, at.head, query)] = {softmax.largest[half],
                                                              std::log2(inverses[half])};
      }
    }
  }

  Attending<BFloat16> x;
  HeadBlocks blocks;
  HeadMatrices<BFloat16> results;
  QueryStatistics* statistics;
};

}  // namespace

void AttendInBfloat16(const Context& context, const AttentionInputs& x, const Tensor& y) {
  VisitNarrowForm(x, [&](auto form) {
    using Form = decltype(form);
    const NarrowForward<Form> pass = {{context, x},
                                      {y.shape(), /*last_first=*/true},
                                      {context, y},
                                      static_cast<QueryStatistics*>(x.statistics.raw_data())};
    ForEachBlock<kAttentionThreads, typename NarrowForward<Form>::Shared, Form::AtOnce(4)>(
        context, pass.blocks.count(), pass);
  });
}

}  // namespace caffe::kernels::cuda
