// Kernels on a matrix whose columns are packs of channels, such as channels-last images. A thread
// stays in one column, and so keeps what it needs of those channels in its registers.
#pragma once

#include "kernels/cuda/blocks/reduce.hpp"

namespace caffe::kernels::cuda {

// The rows of one column that a thread works on.
struct ColumnPart {
  // Calls use(row, fetch(row)) for each. A few are fetched at a time, to keep the memory busy.
  template <int kAtOnce = 4, typename Fetch, typename Use>
  DOPPIO_IN_BLOCK void ForRows(const Fetch& fetch, const Use& use) const {
    int64_t row = first;
    for (; row + (kAtOnce - 1) * step < end; row += kAtOnce * step) {
      decltype(fetch(row)) fetched[kAtOnce];
      DOPPIO_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        fetched[i] = fetch(row + i * step);
      }
      DOPPIO_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        use(row + i * step, fetched[i]);
      }
    }
    DOPPIO_NO_UNROLL
    for (; row < end; row += step) {
      use(row, fetch(row));
    }
  }

  int64_t column;
  int64_t first;
  int64_t end;
  int step;
};

// Cuts the matrix into strips of rows, and those into a tile for each block.
class ColumnTiles {
 public:
  ColumnTiles(int64_t rows, int64_t columns, int64_t shortest_run)
      : rows_(rows), columns_(columns) {
    constexpr int64_t kBlocksToFillAGpu = 1024;
    constexpr int64_t kLongestRun = 64;
    const int across = Teams::For(columns, 1, kWarp).size;
    teams_ = {kTeamThreads / across, across};
    tiles_ = PiecesOf(columns, across);
    const int64_t run = PiecesOf(rows, teams_.size * PiecesOf(kBlocksToFillAGpu, tiles_));
    height_ = teams_.size * std::min(PiecesOf(run, shortest_run) * shortest_run, kLongestRun);
  }

  // One for each column of a tile.
  DOPPIO_PORTABLE const Teams& teams() const { return teams_; }
  int64_t strips() const { return PiecesOf(rows_, height_); }
  int64_t count() const { return strips() * tiles_; }
  DOPPIO_IN_BLOCK int StripOf(int tile) const { return tile / tiles_; }

  // A thread beyond the last column gets no rows of the first.
  DOPPIO_IN_BLOCK ColumnPart PartOf(const Block& block, int tile) const {
    const int64_t column = int64_t{tile % tiles_} * teams_.step + block.thread % teams_.step;
    const int64_t top = StripOf(tile) * height_;
    const int64_t end = top + height_ < rows_ ? top + height_ : rows_;
    return {column < columns_ ? column : 0, top + block.thread / teams_.step,
            column < columns_ ? end : 0, teams_.size};
  }

 private:
  int64_t rows_;
  int64_t columns_;
  Teams teams_;
  int tiles_;  // In a strip.
  int64_t height_;
};

// Queues body(const ColumnPart&) for parts that cover the matrix.
template <typename Body>
void ForEachColumn(const Context& context, int64_t rows, int64_t columns, Body body) {
  if (rows == 0 || columns == 0) {
    return;
  }
  const ColumnTiles tiles(rows, columns, 8);
  ForEachBlock<kTeamThreads, NothingShared, 2>(
      context, tiles.count(), [=] DOPPIO_ON_GPU(const Block& block, NothingShared&) {
        body(tiles.PartOf(block, block.index));
      });
}

// By lane, so that neighbouring threads use neighbouring banks.
template <typename V, int kWidth>
struct ColumnScratch {
  V values[kWidth][kTeamThreads + 1];
};

// The same in two launches, where `body` returns a Pack<V, kWidth> of sums for its part. Calls
// finish(channel, their total). The last rows go first: the kernel that wrote them has left them in
// the cache, and the next one to read the matrix then finds the first rows there.
template <typename V, int kWidth, typename Body, typename Finish>
void SumColumns(const Context& context, int64_t rows, int64_t columns, Body body, Finish finish) {
  using Sums = Pack<V, kWidth>;
  const ColumnTiles tiles(rows, columns, 16);
  const int64_t count = tiles.count();
  const Tensor bytes = context.Empty({tiles.strips(), columns, sizeof(Sums)}, ElementType::kUint8);
  V* const partial = static_cast<V*>(bytes.raw_data());
  using Scratch = ColumnScratch<V, kWidth>;
  ForEachBlock<kTeamThreads, Scratch, 2>(
      context, count, [=] DOPPIO_ON_GPU(const Block& block, Scratch& scratch) {
        const int tile = count - 1 - block.index;
        const Sums sums = body(tiles.PartOf(block, tile));
        DOPPIO_UNROLL
        for (int lane = 0; lane < kWidth; ++lane) {
          scratch.values[lane][block.thread] = sums[lane];
        }
        block.Sync();
        const int across = tiles.teams().step;
        const int own = block.thread / kWidth;
        const ColumnPart part = tiles.PartOf({block.index, own}, tile);
        if (own < across && part.end > 0) {
          V total = {};
          for (int thread = own; thread < kTeamThreads; thread += across) {
            total = total + scratch.values[block.thread % kWidth][thread];
          }
          partial[(tiles.StripOf(tile) * columns + part.column) * kWidth + block.thread % kWidth] =
              total;
        }
      });
  JoinParts<Sum<V>>(context, partial, columns * kWidth, tiles.strips(), finish);
}

}  // namespace caffe::kernels::cuda
