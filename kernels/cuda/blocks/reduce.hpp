// Sums and maxima, taken as trees whose shape depends only on the sizes. A reduction is one launch,
// or two where a line has to span blocks to keep the GPU busy.
#pragma once

#include "kernels/cuda/blocks/team.hpp"
#include "kernels/cuda/stored.hpp"
#include "kernels/cuda/walk.hpp"

namespace caffe::kernels::cuda {

// What is reduced: `count` lines, of `length` terms each.
struct Lines {
  int64_t count;
  int64_t length;
  // Whether a line's terms are neighbours in memory, rather than the lines themselves.
  bool along_memory;
};

// A team for each line, such that a warp reads neighbours in memory.
inline Teams TeamsFor(Lines lines) {
  constexpr int64_t kTermsAThread = 8;
  if (lines.along_memory) {
    return Teams::For(lines.length, kTermsAThread);
  }
  const int side_by_side = Teams::For(lines.count, 1, kWarp).size;
  const int size = Teams::For(lines.length, kTermsAThread, kTeamThreads / side_by_side).size;
  return {size, kTeamThreads / size};
}

// Among how many blocks each line is divided.
inline int64_t PartsFor(Lines lines, Teams teams) {
  constexpr int64_t kBlocksToFillAGpu = 1024;
  constexpr int64_t kShortestRun = 16;
  constexpr int64_t kLongestRun = 1024;  // Bounds the rounding error of a sum.
  const int64_t run = PiecesOf(lines.length, teams.size);
  const int64_t to_fill = kBlocksToFillAGpu / PiecesOf(lines.count, teams.count());
  const int64_t parts = std::min(to_fill, run / kShortestRun);
  // A second launch costs more than a few blocks gain.
  return std::max(parts < 4 ? 1 : parts, PiecesOf(run, kLongestRun));
}

// Divides each line into `parts`, and calls finish(part * lines.count + line, the part's join).
template <typename How, typename Term, typename Finish>
void ReduceParts(const Context& context, Lines lines, Teams teams, int64_t parts, Term term,
                 Finish finish) {
  using V = typename How::Value;
  const int64_t blocks_a_part = PiecesOf(lines.count, teams.count());
  ForEachBlock<kTeamThreads, TeamScratch<V>>(
      context, blocks_a_part * parts,
      [=] DOPPIO_ON_GPU(const Block& block, TeamScratch<V>& scratch) {
        const int64_t line = block.index % blocks_a_part * teams.count() + teams.TeamOf(block);
        const int64_t part = block.index / blocks_a_part;
        const int rank = teams.RankOf(block);
        const int64_t length = line < lines.count ? lines.length : 0;
        V value = How::Nothing();
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
        for (int64_t k = part * teams.size + rank; k < length; k += parts * teams.size) {
          value = How::Join(value, term(line, k));
        }
        value = teams.Join<How>(block, value, scratch);
        if (rank == 0 && line < lines.count) {
          finish(part * lines.count + line, value);
        }
      });
}

// The joins of the parts, as (parts, lines): what the first launch writes, and the second reads.
template <typename V>
struct PartialJoins {
  DOPPIO_PORTABLE void operator()(int64_t at, const V& value) const { values[at] = value; }

  V* values;
};
template <typename V>
struct PartialTerm {
  DOPPIO_PORTABLE V operator()(int64_t line, int64_t part) const {
    return values[part * lines + line];
  }

  const V* values;
  int64_t lines;
};

// Calls finish(line, the join of its parts). There are few, so it spreads them over many threads.
template <typename How, typename V, typename Finish>
void JoinParts(const Context& context, const V* partial, int64_t lines, int64_t parts,
               Finish finish) {
  const int size = Teams::For(parts, 4, kTeamThreads / 4).size;
  ReduceParts<How>(context, {lines, parts, false}, {size, kTeamThreads / size}, 1,
                   PartialTerm<V>{partial, lines}, finish);
}

// Calls finish(line, the join of term(line, k) over the line). It calls each term exactly once.
template <typename How, typename Term, typename Finish>
void Reduce(const Context& context, Lines lines, Term term, Finish finish) {
  using V = typename How::Value;
  if (lines.count == 0) {
    return;
  }
  const Teams teams = TeamsFor(lines);
  const int64_t parts = PartsFor(lines, teams);
  if (parts == 1) {
    ReduceParts<How>(context, lines, teams, 1, term, finish);
    return;
  }
  const Tensor bytes = context.Empty({parts, lines.count, sizeof(V)}, ElementType::kUint8);
  V* const partial = static_cast<V*>(bytes.raw_data());
  ReduceParts<How>(context, lines, teams, parts, term, PartialJoins<V>{partial});
  JoinParts<How>(context, partial, lines.count, parts, finish);
}

// Joins the elements of x over the axes along which `shape` broadcasts to it. They are stored as
// S, and the result has the type of How's values.
template <typename How, typename S = typename How::Value>
Tensor ReduceTo(const Context& context, const Tensor& x, const Shape& shape) {
  using T = typename How::Value;
  Tensor y = context.Empty(shape, ElementTypeOf<T>());
  const Shape spread = y.Broadcast(x.shape()).strides();
  Shape kept = x.shape();
  Shape joined = x.shape();
  bool along_memory = false;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int own = axis - (x.rank() - shape.rank());
    const bool joins = own < 0 || shape[own] == 1;
    (joins ? kept : joined)[axis] = 1;
    along_memory = along_memory || (joins && x.size(axis) > 1 && x.strides()[axis] == 1);
  }
  const Tensor starts = x.Strided(kept, x.strides());
  const Tensor results = y.Strided(kept, spread);
  const Tensor terms = x.Strided(joined, x.strides());
  const Walk across = {&starts, &results};
  const Walk along = {&terms};
  const S* const from = Elements<S>(context, x);
  T* const to = Elements<T>(context, y);
  Reduce<How>(
      context, {kept.count(), joined.count(), along_memory},
      [=] DOPPIO_ON_GPU(int64_t line, int64_t k) {
        return Widen(from[across(line).first + along(k).first]);
      },
      [=] DOPPIO_ON_GPU(int64_t line, T value) { to[across(line).second] = value; });
  return y;
}

}  // namespace caffe::kernels::cuda
