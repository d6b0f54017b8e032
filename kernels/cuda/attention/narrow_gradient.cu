// The gradient of attention in bfloat16, in the two launches of float_gradient.cu. It has the
// forward pass's softmax, and sum(w f g) is the product of a query's result and its gradient.
#include "kernels/cuda/attention/narrow_scores.hpp"
#include "kernels/cuda/attention/tiled.hpp"
#include "kernels/cuda/blocks/team.hpp"

namespace caffe::kernels::cuda {
namespace {

// What the first launch passes on to the second.
struct alignas(kBytesOfAQuery) NarrowSummary {
  QueryStatistics softmax;
  float mean_slope;
};

struct NarrowBackward {
  Attending<BFloat16> x;
  HeadMatrices<BFloat16> y;
  HeadMatrices<BFloat16> dy;
  HeadMatrices<BFloat16> d_queries;
  HeadMatrices<BFloat16> d_keys;
  HeadMatrices<BFloat16> d_values;
  HeadMatrices<float> d_scores;
  const QueryStatistics* statistics;
  NarrowSummary* summaries;
};

// The work of a block that owns queries.
template <typename Form>
struct NarrowQueryGradient : NarrowBackward {
  struct Shared {
    typename Form::Step own;       // Queries and dy.
    typename Form::Step steps[2];  // Of keys and values.
  };

  DOPPIO_IN_BLOCK void Summarize(const Block& block, HeadBlocks::Place at,
                                 NarrowSummary (&own)[2]) const {
    using Piece = Pack<BFloat16, 8>;
    const HeadMatrix<BFloat16> results = y(at.item, at.head);
    const HeadMatrix<BFloat16> gradients = dy(at.item, at.head);
    DOPPIO_UNROLL
    for (int half = 0; half < 2; ++half) {
      // Reading the last in place of what lies beyond, all loads can be on their way together.
      const int row = at.top + ResultSums::Row(block, half);
      const int query = row < x.query_count ? row : x.query_count - 1;
      own[half] = {statistics[x.QueryNumber(at.item, at.head, query)], 0};
      DOPPIO_UNROLL
      for (int left = 0; left < Form::kColumns; left += 32) {
        const bool inside = left + block.lane() % 4 * 8 < results.columns;
        const int column = inside ? left + block.lane() % 4 * 8 : 0;
        const auto piece = [&](const HeadMatrix<BFloat16>& matrix) {
          return Widen(
              *reinterpret_cast<Piece*>(matrix.first + query * matrix.row_stride + column));
        };
        const Pack<float, 8> a = piece(results);
        const Pack<float, 8> b = piece(gradients);
        float total = 0;
        for (int lane = 0; lane < 8; ++lane) {
          total += a[lane] * b[lane];
        }
        own[half].mean_slope += inside ? total : 0;
      }
    }
    DOPPIO_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int query = at.top + ResultSums::Row(block, half);
      own[half].mean_slope = JoinRow<Sum<float>>(block, own[half].mean_slope);
      if (at.left == 0 && block.lane() % 4 == 0 && query < x.query_count) {
        summaries[x.QueryNumber(at.item, at.head, query)] = own[half];
      }
    }
  }

  DOPPIO_IN_BLOCK void operator()(const Block& block, Shared& shared) const {
    const HeadBlocks::Place at = blocks(block);
    const HeadMatrix<BFloat16> keys = x.keys(at.item, at.head / x.heads_a_group);
    const HeadMatrix<BFloat16> values = x.values(at.item, at.head / x.heads_a_group);
    shared.steps[0].StartLoading(block, keys, values, 0);
    shared.own.StartLoading(block, x.queries(at.item, at.head), dy(at.item, at.head), at.top);
    NarrowSummary own[2];
    Summarize(block, at, own);
    const int reach = x.Reach(at.top);
    ResultSums sums = {};
    for (int step = 0, turn = 0; step < reach; step += kNarrowStep, turn ^= 1) {
      AwaitCopies(block);
      NarrowScores scores;
      NarrowScores slopes;
      StartDots(block, shared.own.first, shared.steps[turn].first, scores);
      StartDots(block, shared.own.second, shared.steps[turn].second, slopes);
      if (step + kNarrowStep < reach) {
        shared.steps[turn ^ 1].StartLoading(block, keys, values, step + kNarrowStep);
      }
      AwaitProducts(scores, slopes);
      const ScoreTile tile = {at.item, at.head, at.top, step};
      Form::Score(block, x, tile, scores);
      Form::Drop(block, x, tile, slopes);
      DOPPIO_UNROLL
      for (int i = 0; i < scores.kCount; ++i) {
        const NarrowSummary& summary = own[scores.Half(i)];
        slopes[i] = summary.softmax.Weight(scores[i], Form::ScaleLeft(x)) *
                    (slopes[i] - summary.mean_slope);
      }
      if (d_scores.defined() && at.left == 0) {
        d_scores(at.item, at.head).Store(block, at.top, step, slopes);
      }
      StartAdding(block, RoundedScores(slopes), shared.steps[turn].first.From(at.left), sums);
      AwaitProducts(sums);
    }
    const float scales[2] = {x.scale, x.scale};
    sums.ScaleRows(scales);
    d_queries(at.item, at.head).Store(block, at.top, at.left, sums);
  }

  HeadBlocks blocks;
};

// The work of a block that owns keys. Its matrices of scores have a row for each key.
template <typename Form>
struct NarrowKeyGradient : NarrowBackward {
  struct Shared {
    typename Form::Step own;       // Keys and values.
    typename Form::Step steps[2];  // Of queries and dy.
    NarrowSummary summaries[2][kNarrowStep];
  };

  DOPPIO_IN_BLOCK void StartLoading(const Block& block, const ScoreTile& tile, int place,
                                    Shared& shared) const {
    shared.steps[place].StartLoading(block, x.queries(tile.item, tile.head),
                                     dy(tile.item, tile.head), tile.step);
    if (block.thread < kNarrowStep) {
      const int query = tile.step + block.thread;
      const bool beyond = query >= x.query_count;
      StartCopy(summaries + (beyond ? 0 : x.QueryNumber(tile.item, tile.head, query)), beyond,
                &shared.summaries[place][block.thread]);
    }
  }

  // Turns products into the weights after dropout, and `slopes` into the gradients of the scores.
  DOPPIO_IN_BLOCK void Weigh(const Block& block, const ScoreTile& tile,
                             const NarrowSummary (&of_step)[kNarrowStep], NarrowScores& weights,
                             NarrowScores& slopes) const {
    Form::Score(block, x, tile, weights);
    Form::Drop(block, x, tile, slopes);
    DOPPIO_UNROLL
    for (int i = 0; i < weights.kCount; ++i) {
      const NarrowSummary summary = of_step[weights.Column(block, i)];
      weights[i] = summary.softmax.Weight(weights[i], Form::ScaleLeft(x));
      slopes[i] = weights[i] * (slopes[i] - summary.mean_slope);
    }
    Form::Drop(block, x, tile, weights);
  }

  DOPPIO_IN_BLOCK void operator()(const Block& block, Shared& shared) const {
    const HeadBlocks::Place at = blocks(block);
    // It goes through the queries from `first`, of each head that shares these keys.
    const int first = x.causal ? at.top : 0;
    const int turns =
        first < x.query_count ? x.heads_a_group * PiecesOf(x.query_count - first, kNarrowStep) : 0;
    ScoreTile next = {at.item, at.head * x.heads_a_group, at.top, first, /*rows_are_keys=*/true};
    if (turns > 0) {
      shared.own.StartLoading(block, x.keys(at.item, at.head), x.values(at.item, at.head), at.top);
      StartLoading(block, next, 0, shared);
    }
    ResultSums key_sums = {};
    ResultSums value_sums = {};
    for (int turn = 0; turn < turns; ++turn) {
      AwaitCopies(block);
      const typename Form::Step& tiles = shared.steps[turn % 2];
      NarrowScores weights;
      NarrowScores slopes;
      StartDots(block, shared.own.first, tiles.first, weights);
      StartDots(block, shared.own.second, tiles.second, slopes);
      const ScoreTile tile = next;
      const bool ends_head = tile.step + kNarrowStep >= x.query_count;
      next.step = ends_head ? first : tile.step + kNarrowStep;
      next.head += ends_head ? 1 : 0;
      if (turn + 1 < turns) {
        StartLoading(block, next, 1 - turn % 2, shared);
      }
      AwaitProducts(weights, slopes);
      Weigh(block, tile, shared.summaries[turn % 2], weights, slopes);
      const RoundedScores rounded[2] = {RoundedScores(weights), RoundedScores(slopes)};
      StartAdding(block, rounded[0], tiles.second.From(at.left), value_sums);
      StartAdding(block, rounded[1], tiles.first.From(at.left), key_sums);
      AwaitProducts(value_sums, key_sums);
    }
    const float scales[2] = {x.scale, x.scale};
    key_sums.ScaleRows(scales);
    d_keys(at.item, at.head).Store(block, at.top, at.left, key_sums);
    d_values(at.item, at.head).Store(block, at.top, at.left, value_sums);
  }

  HeadBlocks blocks;
};

}  // namespace

void AttendGradientInBfloat16(const Context& context, const AttentionInputs& x, const Tensor& dy,
                              const AttentionGradients& gradients) {
  const Tensor summaries =
      context.Empty(x.queries.shape().With(3, sizeof(NarrowSummary)), ElementType::kUint8);
  const NarrowBackward pass = {{context, x},
                               {context, x.result},
                               {context, dy},
                               {context, gradients.queries},
                               {context, gradients.keys},
                               {context, gradients.values},
                               {context, gradients.scores},
                               static_cast<const QueryStatistics*>(x.statistics.raw_data()),
                               static_cast<NarrowSummary*>(summaries.raw_data())};
  VisitNarrowForm(x, [&](auto form) {
    using Form = decltype(form);
    const NarrowQueryGradient<Form> by_query = {pass, {x.queries.shape(), /*last_first=*/true}};
    ForEachBlock<kAttentionThreads, typename NarrowQueryGradient<Form>::Shared, Form::AtOnce(3)>(
        context, by_query.blocks.count(), by_query);
    const NarrowKeyGradient<Form> by_key = {pass, {WiderOfKeysAndValues(x), /*last_first=*/false}};
    ForEachBlock<kAttentionThreads, typename NarrowKeyGradient<Form>::Shared>(
        context, by_key.blocks.count(), by_key);
  });
}

}  // namespace caffe::kernels::cuda
