// Attention in tiles. A block of queries goes through the keys a tile at a time, and sums its
// result under the largest score so far, so no more scores than one tile's ever exist.
#include <algorithm>
#include <vector>

#include "kernels/cpu/attention/backward.hpp"
#include "kernels/cpu/attention/query_blocks.hpp"

namespace caffe::kernels::cpu {
namespace {

constexpr int64_t kBlockQueries = 48;
constexpr int64_t kTileKeys = 256;

// Where a thread keeps what, in floats from the start of its scratch. The packed keys are first.
struct ForwardScratchOffsets {
  ForwardScratchOffsets(const Shape& q, const Shape& v)
      : pitch(ScorePitch(std::min(v[2], kTileKeys))),
        values(PanelFloats(q[3], v[2])),
        scores(values + PanelFloats(v[2], v[3])),
        end(scores + std::min(q[2], kBlockQueries) * pitch) {}

  int64_t pitch;
  int64_t values;
  int64_t scores;
  int64_t end;
};

class ForwardTiles {
 public:
  ForwardTiles(const Context& context, const AttentionInputs& x, const Tensor& y)
      : blocks_(x.queries.shape(), x.values.shape(), kBlockQueries),
        rooms_(x.queries.shape(), x.values.shape()),
        scoring_(context, x),
        queries_(x.queries),
        keys_(x.keys),
        values_(x.values),
        y_(y),
        key_count_(x.keys.size(2)),
        score_rows_(EvenOffsets(kBlockQueries, rooms_.pitch)),
        score_columns_(EvenOffsets(kTileKeys, 1)),
        scratch_(context.Empty({blocks_.threads(), rooms_.end}, ElementType::kFloat32)) {}

  void Run() const {
    blocks_.ForEachTask([&](int thread, Head head, int64_t part) {
      float* const room = scratch_.data<float>() + thread * rooms_.end;
      const PackedPanels keys = Packed(keys_.Columns(head), room);
      const PackedPanels values = Packed(values_.Rows(head, {0, key_count_}), room + rooms_.values);
      blocks_.ForEachBlock(head, part, [&](const QueryBlock& block) {
        RunBlock(block, keys, values, room + rooms_.scores);
      });
    });
  }

 private:
  void RunBlock(const QueryBlock& block, PackedPanels keys, PackedPanels values,
                float* scores) const {
    const Gathered queries = queries_.Rows(block.head, block.queries);
    const ResultRows y = y_.Results(block.head, block.queries);
    const int64_t reach = scoring_.Reach(block);
    RunningSoftmax softmax;
    for (int64_t first = 0; first < reach; first += kTileKeys) {
      const Span seen = {first, std::min(first + kTileKeys, reach)};
      const ScoreTile tile = scoring_.Tile(block, seen, scores, rooms_.pitch);
      MultiplyInto(queries, PanelsFrom(keys, 0, first),
                   {scores, score_rows_.data(), tile.keys.size()});
      ExponentiateTile(tile, &softmax);
      for (int64_t row = 0; row < queries.rows && first > 0; ++row) {
        y.Scale(row, softmax.correction[row]);
      }
      MultiplyInto({scores, score_rows_.data(), queries.rows, score_columns_.data(), seen.size()},
                   PanelsFrom(values, first, 0), y, /*accumulate=*/first > 0);
    }
    for (int64_t row = 0; row < queries.rows; ++row) {
      y.Scale(row, softmax.InverseTotal(row));
    }
  }

  QueryBlocks blocks_;
  ForwardScratchOffsets rooms_;
  Scoring scoring_;
  HeadMatrices queries_;
  HeadMatrices keys_;
  HeadMatrices values_;
  HeadMatrices y_;
  int64_t key_count_;
  std::vector<int64_t> score_rows_;
  std::vector<int64_t> score_columns_;
  Tensor scratch_;
};

Tensor Attend(const Context& context, const AttentionInputs& x) {
  if (!HasTiles(x.queries.shape(), x.values.shape())) {
    return kernels::Attend.Reference(context, x);
  }
  Tensor y = EmptyByPosition(context, x.queries.shape().With(3, x.values.size(3)));
  ForwardTiles(context, x, y).Run();
  return y;
}

size_t AttendScratchBytes(const Context& context, const Shape& queries, const Shape& values,
                          ElementType type, bool gradient) {
  if (!HasTiles(queries, values)) {
    return kernels::AttendScratchBytes.Reference(context, queries, values, type, gradient);
  }
  if (gradient) {
    return AttendGradientScratchBytes(queries, values);
  }
  const int threads = QueryBlocks(queries, values, kBlockQueries).threads();
  return sizeof(float) * threads * ForwardScratchOffsets(queries, values).end;
}

DOPPIO_TUNED_KERNEL(kCpu, Attend);
DOPPIO_TUNED_KERNEL(kCpu, AttendScratchBytes);

}  // namespace
}  // namespace caffe::kernels::cpu
