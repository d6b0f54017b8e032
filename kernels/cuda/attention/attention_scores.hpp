// What the forward and the backward kernels of attention share: which block does what, and the way
// from products to scores.
#pragma once

#include <cmath>

#include "kernels/attention/attend.hpp"
#include "kernels/cuda/attention/head_matrices.hpp"

namespace caffe::kernels::cuda {

// Divides a result of (items, heads, positions, features) among blocks.
class HeadBlocks {
 public:
  struct Place {
    int item;
    int head;
    int top;   // The first position.
    int left;  // The first feature.
  };

  // The blocks that take longest should start first. Under a causal mask, they have the last
  // queries, or the first keys.
  HeadBlocks(const Shape& result, bool last_first)
      : last_first_(last_first),
        heads_(result[1]),
        down_(PiecesOf(result[2], kOwnRows)),
        across_(PiecesOf(result[3], kTileColumns)),
        count_(result[0] * heads_ * down_ * across_) {}

  int64_t count() const { return count_; }
  DOPPIO_IN_BLOCK Place operator()(const Block& block) const {
    const int index = last_first_ ? count_ - 1 - block.index : block.index;
    const int matrix = index / across_ / down_;
    return {matrix / heads_, matrix % heads_, index / across_ % down_ * kOwnRows,
            index % across_ * kTileColumns};
  }

 private:
  bool last_first_;
  int heads_;
  int down_;
  int across_;
  int64_t count_;
};

// The scores of one step: a row for each position from `top`, and a column for each from `step`.
struct ScoreTile {
  // Of a lane's element i.
  DOPPIO_IN_BLOCK int Query(const Block& block, int i) const {
    return rows_are_keys ? Column(block, i) : Row(block, i);
  }
  DOPPIO_IN_BLOCK int Key(const Block& block, int i) const {
    return rows_are_keys ? Row(block, i) : Column(block, i);
  }
  DOPPIO_IN_BLOCK int Row(const Block& block, int i) const {
    return top + ResultSums::Row(block, ResultSums::Half(i));
  }
  DOPPIO_IN_BLOCK int Column(const Block& block, int i) const {
    return step + ResultSums::Column(block, i);
  }

  int item;
  int head;  // Of the queries.
  int top;
  int step;
  bool rows_are_keys = false;
};

// The inputs of attention, as its kernels read them. Queries, keys and values are stored as S.
template <typename S>
struct Attending {
  Attending(const Context& context, const AttentionInputs& x)
      : queries(context, x.queries),
        keys(context, x.keys),
        values(context, x.values),
        heads(x.queries.size(1)),
        heads_a_group(heads / x.keys.size(1)),
        query_count(x.queries.size(2)),
        key_count(x.keys.size(2)),
        causal(x.settings.causal),
        scale(x.settings.scale),
        dropout_gain(1 / (1 - x.settings.dropout_ratio)),
        dropout_ratio(x.settings.dropout_ratio),
        stream(x.stream) {
    if (x.mask.defined()) {
      mask = {context, x.mask.Broadcast(x.queries.shape().With(3, key_count))};
    }
  }

  // The end of the keys that any query of a block sees.
  DOPPIO_IN_BLOCK int Reach(int top) const {
    return causal && top + kOwnRows < key_count ? top + kOwnRows : key_count;
  }
  DOPPIO_IN_BLOCK bool Sees(int query, int key) const {
    return query < query_count && key < key_count && (!causal || key <= query);
  }
  // Among the queries of all items and heads.
  DOPPIO_IN_BLOCK int64_t QueryNumber(int item, int head, int query) const {
    return (int64_t{item} * heads + head) * query_count + query;
  }

  // Makes minus infinity of the scores of keys that a query does not see. Rows beyond the end, and
  // queries beyond it, keep theirs: their tiles hold zeros, and their results are not stored.
  template <int kColumns>
  DOPPIO_IN_BLOCK void Hide(const Block& block, const ScoreTile& tile,
                            WarpSums<kColumns>& scores) const {
    const bool crosses_diagonal =
        tile.rows_are_keys ? tile.step < tile.top + kOwnRows : tile.step + kColumns > tile.top;
    if (!(causal && crosses_diagonal) &&
        (tile.rows_are_keys || tile.step + kColumns <= key_count)) {
      return;
    }
    DOPPIO_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = tile.top + scores.Row(block, half);
      const int last_key = causal && row < key_count ? row : key_count - 1;
      // Counted from the lane's first column.
      const int edge = (tile.rows_are_keys ? row : last_key) - tile.Column(block, 0);
      DOPPIO_UNROLL
      for (int i = 0; i < scores.kCount; ++i) {
        const int column = scores.Column({}, i);
        if (scores.Half(i) == half && (tile.rows_are_keys ? column < edge : column > edge)) {
          scores[i] = -INFINITY;
        }
      }
    }
  }

  // Turns products into scores, and hides those.
  template <int kColumns>
  DOPPIO_IN_BLOCK void Score(const Block& block, const ScoreTile& tile,
                             WarpSums<kColumns>& dots) const {
    if (!mask.defined()) {
      const float scales[2] = {scale, scale};
      dots.ScaleRows(scales);
      Hide(block, tile, dots);
      return;
    }
    const HeadMatrix<float> terms = mask(tile.item, tile.head);
    DOPPIO_UNROLL
    for (int i = 0; i < dots.kCount; ++i) {
      const int query = tile.Query(block, i);
      const int key = tile.Key(block, i);
      dots[i] = Sees(query, key) ? fmaf(dots[i], scale, terms(query, key)) : -INFINITY;
    }
  }

  // Multiplies each of `sums` by what dropout multiplies the weight in its place by.
  template <int kColumns>
  DOPPIO_IN_BLOCK void Drop(const Block& block, const ScoreTile& tile,
                            WarpSums<kColumns>& sums) const {
    if (dropout_ratio == 0) {
      return;
    }
    uint32_t kept = 0;
    DOPPIO_NO_UNROLL
    for (int i = 0; i < sums.kCount; ++i) {
      const int64_t query = QueryNumber(tile.item, tile.head, tile.Query(block, i));
      const double draw = stream.Skipped(query * key_count + tile.Key(block, i)).Uniform();
      kept |= draw >= dropout_ratio ? 1U << i : 0;
    }
    DOPPIO_UNROLL
    for (int i = 0; i < sums.kCount; ++i) {
      sums[i] *= (kept >> i & 1) != 0 ? dropout_gain : 0;
    }
  }

  HeadMatrices<S> queries;
  HeadMatrices<S> keys;
  HeadMatrices<S> values;
  HeadMatrices<float> mask;
  int heads;
  int heads_a_group;
  int query_count;
  int key_count;
  bool causal;
  float scale;
  float dropout_gain;
  double dropout_ratio;
  Random stream;
};

}  // namespace caffe::kernels::cuda
