// The gradient of attention in float32, in two launches which each find the weights again. In the
// first a block owns queries, and in the second keys, so no two blocks add to one place.
//
// With w the weights, f dropout's factors and g the gradients of w f, the gradients of the scores
// are w (f g - sum(w f g)).
#include "kernels/cuda/attention/attention_scores.hpp"
#include "kernels/cuda/attention/float_tiles.hpp"
#include "kernels/cuda/attention/running_softmax.hpp"
#include "kernels/cuda/attention/tiled.hpp"

namespace caffe::kernels::cuda {
namespace {

// What the first launch finds of a query, for the second.
struct alignas(kBytesOfAQuery) QuerySummary {
  DOPPIO_IN_BLOCK float Weight(float score) const {
    return PowerOfTwo(kLog2OfE * (score - largest)) * inverse_total;
  }

  float largest;
  float inverse_total;
  float mean_slope;  // sum(w f g).
};

struct GradientTiles {
  TilePair scores;  // Of queries and keys.
  TilePair slopes;  // Of dy and values.
};

struct AttendingBackward {
  Attending<float> x;
  HeadMatrices<float> dy;
  HeadMatrices<float> d_queries;
  HeadMatrices<float> d_keys;
  HeadMatrices<float> d_values;
  HeadMatrices<float> d_scores;
  QuerySummary* summaries;
};

// The work of a block that owns queries.
class QueryGradient {
 public:
  DOPPIO_IN_BLOCK QueryGradient(const Block& block, const AttendingBackward& pass,
                                HeadBlocks::Place at, GradientTiles& tiles)
      : block_(block), pass_(pass), x_(pass.x), at_(at), tiles_(tiles) {}

  DOPPIO_IN_BLOCK void Run() {
    tiles_.scores.Start(block_, x_.queries(at_.item, at_.head), at_.top);
    tiles_.slopes.Start(block_, pass_.dy(at_.item, at_.head), at_.top);
    QuerySummary summaries[2];
    Summarize(summaries);
    ResultSums sums = {};
    for (int step = 0; step < x_.Reach(at_.top); step += kStepRows) {
      StepSums slopes = Slopes(step);
      const StepSums scores = Scores(step);
      DOPPIO_UNROLL
      for (int i = 0; i < scores.kCount; ++i) {
        const QuerySummary& summary = summaries[scores.Half(i)];
        slopes[i] = summary.Weight(scores[i]) * (slopes[i] - summary.mean_slope);
      }
      if (pass_.d_scores.defined() && at_.left == 0) {
        pass_.d_scores(at_.item, at_.head).Store(block_, at_.top, step, slopes);
      }
      tiles_.scores.AddRows(block_, slopes, x_.keys(at_.item, group()), step, at_.left, sums);
    }
    const float scales[2] = {x_.scale, x_.scale};
    sums.ScaleRows(scales);
    pass_.d_queries(at_.item, at_.head).Store(block_, at_.top, at_.left, sums);
  }

 private:
  DOPPIO_IN_BLOCK int group() const { return at_.head / x_.heads_a_group; }
  DOPPIO_IN_BLOCK int Query(int half) const { return at_.top + ResultSums::Row(block_, half); }

  DOPPIO_IN_BLOCK StepSums Scores(int step) {
    StepSums scores = tiles_.scores.Dots(block_, x_.queries(at_.item, at_.head), at_.top,
                                         x_.keys(at_.item, group()), step);
    x_.Score(block_, {at_.item, at_.head, at_.top, step}, scores);
    return scores;
  }

  // f g.
  DOPPIO_IN_BLOCK StepSums Slopes(int step) {
    StepSums slopes = tiles_.slopes.Dots(block_, pass_.dy(at_.item, at_.head), at_.top,
                                         x_.values(at_.item, group()), step);
    x_.Drop(block_, {at_.item, at_.head, at_.top, step}, slopes);
    return slopes;
  }

  DOPPIO_IN_BLOCK void Summarize(QuerySummary (&summaries)[2]) {
    RunningSoftmax softmax;
    float totals[2] = {0, 0};
    for (int step = 0; step < x_.Reach(at_.top); step += kStepRows) {
      const StepSums slopes = Slopes(step);
      StepSums powers = Scores(step);
      softmax.Take(block_, powers);
      totals[0] *= softmax.correction[0];
      totals[1] *= softmax.correction[1];
      DOPPIO_UNROLL
      for (int i = 0; i < powers.kCount; ++i) {
        totals[powers.Half(i)] += powers[i] * slopes[i];
      }
    }
    DOPPIO_UNROLL
    for (int half = 0; half < 2; ++half) {
      const float inverse = softmax.InverseTotal(block_, half);
      summaries[half] = {softmax.largest[half], inverse,
                         inverse * JoinRow<Sum<float>>(block_, totals[half])};
      if (at_.left == 0 && block_.lane() % 4 == 0 && Query(half) < x_.query_count) {
        pass_.summaries[x_.QueryNumber(at_.item, at_.head, Query(half))] = summaries[half];
      }
    }
  }

  const Block& block_;
  const AttendingBackward& pass_;
  const Attending<float>& x_;
  HeadBlocks::Place at_;
  GradientTiles& tiles_;
};

// The work of a block that owns keys. Its matrices of scores have a row for each key.
DOPPIO_IN_BLOCK void KeyGradient(const Block& block, const AttendingBackward& pass,
                                 HeadBlocks::Place at, GradientTiles& tiles) {
  const Attending<float>& x = pass.x;
  const HeadMatrix<float> keys = x.keys(at.item, at.head);
  const HeadMatrix<float> values = x.values(at.item, at.head);
  tiles.scores.Start(block, keys, at.top);
  tiles.slopes.Start(block, values, at.top);
  ResultSums d_keys = {};
  ResultSums d_values = {};
  for (int head = at.head * x.heads_a_group; head < (at.head + 1) * x.heads_a_group; ++head) {
    const HeadMatrix<float> queries = x.queries(at.item, head);
    const HeadMatrix<float> dy = pass.dy(at.item, head);
    const QuerySummary* const summaries = pass.summaries + x.QueryNumber(at.item, head, 0);
    for (int step = x.causal ? at.top : 0; step < x.query_count; step += kStepRows) {
      const ScoreTile tile = {at.item, head, at.top, step, /*rows_are_keys=*/true};
      StepSums weights = tiles.scores.Dots(block, keys, at.top, queries, step);
      x.Score(block, tile, weights);
      StepSums slopes = tiles.slopes.Dots(block, values, at.top, dy, step);
      StepSums means;
      DOPPIO_UNROLL
      for (int i = 0; i < weights.kCount; ++i) {
        const int query = tile.Query(block, i);
        const QuerySummary summary = query < x.query_count ? summaries[query] : QuerySummary{};
        weights[i] = summary.Weight(weights[i]);
        means[i] = weights[i] * summary.mean_slope;
      }
      x.Drop(block, tile, weights);
      DOPPIO_UNROLL
      for (int i = 0; i < weights.kCount; ++i) {
        slopes[i] = weights[i] * slopes[i] - means[i];
      }
      tiles.slopes.AddRows(block, weights, dy, step, at.left, d_values);
      tiles.scores.AddRows(block, slopes, queries, step, at.left, d_keys);
    }
  }
  const float scales[2] = {x.scale, x.scale};
  d_keys.ScaleRows(scales);
  pass.d_keys(at.item, at.head).Store(block, at.top, at.left, d_keys);
  pass.d_values(at.item, at.head).Store(block, at.top, at.left, d_values);
}

}  // namespace

void AttendGradientInFloat32(const Context& context, const AttentionInputs& x, const Tensor& dy,
                             const AttentionGradients& gradients) {
  const Tensor summaries =
      context.Empty(x.queries.shape().With(3, sizeof(QuerySummary)), ElementType::kUint8);
  const AttendingBackward pass = {{context, x},
                                  {context, dy},
                                  {context, gradients.queries},
                                  {context, gradients.keys},
                                  {context, gradients.values},
                                  {context, gradients.scores},
                                  static_cast<QuerySummary*>(summaries.raw_data())};
  const HeadBlocks by_query(x.queries.shape(), /*last_first=*/true);
  ForEachBlock<kAttentionThreads, GradientTiles>(
      context, by_query.count(), [=] DOPPIO_ON_GPU(const Block& block, GradientTiles& tiles) {
        QueryGradient(block, pass, by_query(block), tiles).Run();
      });
  const HeadBlocks by_key(WiderOfKeysAndValues(x), /*last_first=*/false);
  ForEachBlock<kAttentionThreads, GradientTiles>(
      context, by_key.count(), [=] DOPPIO_ON_GPU(const Block& block, GradientTiles& tiles) {
        KeyGradient(block, pass, by_key(block), tiles);
      });
}

}  // namespace caffe::kernels::cuda
