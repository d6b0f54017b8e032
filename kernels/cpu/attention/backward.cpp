// The gradient of attention, a block of queries at a time. A block computes its weights again, for
// all the keys that it sees, so the forward pass keeps nothing and memory is linear in the length.
#include "kernels/cpu/attention/backward.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/arithmetic.hpp"
#include "kernels/cpu/attention/query_blocks.hpp"

namespace caffe::kernels::cpu {
namespace {

// It is the depth of the products that add to the gradients of the keys and the values.
constexpr int64_t kGradientBlockQueries = kMostTileQueries;

// Where a thread keeps what, in floats from the start of its scratch.
struct GradientScratchOffsets {
  GradientScratchOffsets(const Shape& q, const Shape& v) : pitch(ScorePitch(v[2])) {
    const auto take = [&](int64_t floats) {
      return std::exchange(end, end + RoundUp(floats, kLineFloats));
    };
    const int64_t rows = std::min(q[2], kGradientBlockQueries);
    key_columns = take(PanelFloats(q[3], v[2]));
    value_columns = take(PanelFloats(v[3], v[2]));
    key_rows = take(PanelFloats(v[2], q[3]));
    block = take(PanelFloats(rows, std::max(q[3], v[3])));
    weights = take(rows * pitch);
    d_scores = take(rows * pitch);
    d_keys = take(v[2] * q[3]);
    d_values = take(v[2] * v[3]);
  }

  int64_t pitch;
  int64_t key_columns;  // This and the next three are packed.
  int64_t value_columns;
  int64_t key_rows;
  int64_t block;
  int64_t weights;
  int64_t d_scores;
  int64_t d_keys;
  int64_t d_values;
  int64_t end = 0;
};

// What the blocks of a task share.
struct KeyHead {
  PackedPanels key_columns;
  PackedPanels value_columns;
  PackedPanels key_rows;
  ResultRows d_keys;
  ResultRows d_values;
};

class GradientTiles {
 public:
  GradientTiles(const Context& context, const AttentionInputs& x, const Tensor& dy,
                const AttentionGradients& gradients)
      : context_(context),
        gradients_(gradients),
        blocks_(x.queries.shape(), x.values.shape(), kGradientBlockQueries),
        rooms_(x.queries.shape(), x.values.shape()),
        scoring_(context, x),
        queries_(x.queries),
        keys_(x.keys),
        values_(x.values),
        dy_(dy),
        d_queries_(gradients.queries),
        scale_(static_cast<float>(x.settings.scale)),
        all_keys_{0, x.keys.size(2)},
        score_rows_(EvenOffsets(kGradientBlockQueries, rooms_.pitch)),
        score_columns_(EvenOffsets(all_keys_.end, 1)),
        d_key_rows_(EvenOffsets(all_keys_.end, x.keys.size(3))),
        d_value_rows_(EvenOffsets(all_keys_.end, x.values.size(3))) {}

  // Each part sums for the keys and the values by itself, so the threads never meet.
  void Run() const {
    std::vector<Tensor> d_keys = {gradients_.keys};
    std::vector<Tensor> d_values = {gradients_.values};
    for (int64_t part = 1; part < blocks_.parts(); ++part) {
      d_keys.push_back(EmptyByPosition(context_, gradients_.keys.shape()));
      d_values.push_back(EmptyByPosition(context_, gradients_.values.shape()));
    }
    const std::vector<HeadMatrices> key_parts(d_keys.begin(), d_keys.end());
    const std::vector<HeadMatrices> value_parts(d_values.begin(), d_values.end());
    const Tensor scratch = context_.Empty({blocks_.threads(), rooms_.end}, ElementType::kFloat32);
    blocks_.ForEachTask([&](int thread, Head head, int64_t part) {
      float* const room = scratch.data<float>() + thread * rooms_.end;
      const KeyHead shared = Begin(head, room);
      blocks_.ForEachBlock(head, part,
                           [&](const QueryBlock& block) { RunBlock(block, shared, room); });
      Deliver(shared.d_keys, scale_, key_parts[part].Results(head, all_keys_));
      Deliver(shared.d_values, 1, value_parts[part].Results(head, all_keys_));
    });
    AddToFirst(d_keys);
    AddToFirst(d_values);
  }

 private:
  KeyHead Begin(Head head, float* room) const {
    std::fill(room + rooms_.d_keys, room + rooms_.end, 0.0F);
    return {Packed(keys_.Columns(head), room + rooms_.key_columns),
            Packed(values_.Columns(head), room + rooms_.value_columns),
            Packed(keys_.Rows(head, all_keys_), room + rooms_.key_rows),
            {room + rooms_.d_keys, d_key_rows_.data(), gradients_.keys.size(3)},
            {room + rooms_.d_values, d_value_rows_.data(), gradients_.values.size(3)}};
  }

  void RunBlock(const QueryBlock& block, const KeyHead& shared, float* room) const {
    const Gathered queries = queries_.Rows(block.head, block.queries);
    const Gathered dy = dy_.Rows(block.head, block.queries);
    const int64_t reach = scoring_.Reach(block);
    const ScoreTile tile = scoring_.Tile(block, {0, reach}, room + rooms_.weights, rooms_.pitch);
    const ResultRows weights = {tile.products, score_rows_.data(), tile.keys.size()};
    const ResultRows d_scores = {room + rooms_.d_scores, score_rows_.data(), tile.keys.size()};
    MultiplyInto(queries, shared.key_columns, weights);
    MultiplyInto(dy, shared.value_columns, d_scores);
    DifferentiateTile(tile, d_scores.data);

    const auto by_key = [&](const ResultRows& rows) {
      return Gathered{rows.data, score_columns_.data(), reach, rows.offsets, tile.queries};
    };
    MultiplyInto(by_key(weights), Packed(dy, room + rooms_.block), shared.d_values,
                 /*accumulate=*/true);
    MultiplyInto(by_key(d_scores), Packed(queries, room + rooms_.block), shared.d_keys,
                 /*accumulate=*/true);
    const ResultRows d_queries = d_queries_.Results(block.head, block.queries);
    MultiplyInto({d_scores.data, d_scores.offsets, tile.queries, score_columns_.data(), reach},
                 shared.key_rows, d_queries);
    for (int64_t row = 0; row < tile.queries; ++row) {
      d_queries.Scale(row, scale_);
    }
    if (gradients_.scores.defined()) {
      DeliverScores(block, d_scores, reach);
    }
  }

  void DeliverScores(const QueryBlock& block, const ResultRows& d_scores, int64_t reach) const {
    const Shape& steps = gradients_.scores.strides();
    float* const head =
        gradients_.scores.data<float>() + block.head.item * steps[0] + block.head.index * steps[1];
    for (int64_t row = 0; row < block.queries.size(); ++row) {
      float* const to = head + (block.queries.begin + row) * steps[2];
      std::fill(std::copy_n(d_scores[row], reach, to), to + all_keys_.end, 0.0F);
    }
  }

  void Deliver(const ResultRows& sums, float factor, const ResultRows& to) const {
    for (int64_t key = 0; key < all_keys_.end; ++key) {
      std::transform(sums[key], sums[key] + sums.columns, to[key],
                     [factor](float sum) { return factor * sum; });
    }
  }

  void AddToFirst(const std::vector<Tensor>& parts) const {
    Tensor sum = parts[0].SwapAxes(1, 2);
    for (size_t part = 1; part < parts.size(); ++part) {
      sum = kernels::Add(context_, sum, parts[part].SwapAxes(1, 2));
    }
    if (parts.size() > 1) {
      parts[0].CopyFrom(sum.SwapAxes(1, 2));
    }
  }

  const Context& context_;
  const AttentionGradients& gradients_;
  QueryBlocks blocks_;
  GradientScratchOffsets rooms_;
  Scoring scoring_;
  HeadMatrices queries_;
  HeadMatrices keys_;
  HeadMatrices values_;
  HeadMatrices dy_;
  HeadMatrices d_queries_;
  float scale_;
  Span all_keys_;
  std::vector<int64_t> score_rows_;
  std::vector<int64_t> score_columns_;
  std::vector<int64_t> d_key_rows_;
  std::vector<int64_t> d_value_rows_;
};

AttentionGradients AttendGradient(const Context& context, const AttentionInputs& x,
                                  const Tensor& dy, bool of_scores) {
  if (!HasTiles(x.queries.shape(), x.values.shape())) {
    return kernels::AttendGradient.Reference(context, x, dy, of_scores);
  }
  AttentionGradients gradients = EmptyAttentionGradients(context, x);
  if (of_scores) {
    gradients.scores = context.Empty(x.queries.shape().With(3, x.keys.size(2)), dy.type());
  }
  GradientTiles(context, x, dy, gradients).Run();
  return gradients;
}

DOPPIO_TUNED_KERNEL(kCpu, AttendGradient);

}  // namespace

size_t AttendGradientScratchBytes(const Shape& queries, const Shape& values) {
  const QueryBlocks blocks(queries, values, kGradientBlockQueries);
  const size_t of_a_part = values.With(3, queries[3] + values[3]).count();
  const size_t of_a_thread = GradientScratchOffsets(queries, values).end;
  return sizeof(float) * (blocks.threads() * of_a_thread + (blocks.parts() - 1) * of_a_part);
}

}  // namespace caffe::kernels::cpu
