// The rows that LayerNorm, GroupNorm and RMSNorm normalise, as their kernels read them.
#pragma once

#include "kernels/cuda/blocks/line_teams.hpp"
#include "kernels/row_norm.hpp"

namespace caffe::kernels::cuda {

// Of a plain x: (N, C, ...), in packs of `width`, which is 1 unless x is a matrix with one group.
struct NormRows {
  NormRows(const Shape& x, int64_t group_count, int width)
      : count(x[0] * group_count),
        groups(group_count),
        channels(x[1] / group_count / width),
        inner(x.count(2)),
        length(channels * inner),
        teams(Teams::For(length, 8)) {}

  // Whether teams take x. The reference's sums span blocks, and are defined on nothing.
  static bool Take(const Shape& x, int64_t groups) {
    return x.count() > 0 && x.count(1) / groups <= kLongestTeamLine;
  }
  static bool AreMatrixRows(const Shape& x, int64_t groups) {
    return groups == 1 && x.count(2) == 1;
  }

  // Of pack k of a row.
  DOPPIO_IN_BLOCK int64_t Channel(int64_t row, int k) const {
    return (groups == 1 ? 0 : row % groups * channels) + (inner == 1 ? k : k / inner);
  }

  int64_t count;
  int64_t groups;
  int channels;  // Of a group.
  int inner;
  int length;
  Teams teams;
};

// What takes a row to mean 0 and variance 1. RMSNorm's has no mean.
template <typename T>
struct Standardizer {
  DOPPIO_IN_BLOCK T operator()(T value) const {
    return (value - mean - mean_correction) * inverse_deviation;
  }

  T mean;
  T mean_correction;
  T inverse_deviation;
};

// RowStatistics, any of which may be left out.
template <typename T>
struct Standardizers {
  Standardizers(const Context& context, const RowStatistics& rows)
      : mean(Elements<T>(context, rows.mean)),
        mean_correction(Elements<T>(context, rows.mean_correction)),
        inverse_deviation(Elements<T>(context, rows.inverse_deviation)) {}

  DOPPIO_IN_BLOCK bool centred() const { return mean != nullptr; }
  DOPPIO_IN_BLOCK Standardizer<T> operator[](int64_t row) const {
    return {centred() ? mean[row] : 0, centred() ? mean_correction[row] : 0,
            inverse_deviation[row]};
  }

  T* mean;
  T* mean_correction;
  T* inverse_deviation;
};

// Two means over the row of each team, where term(k) gives the two sums over pack k. `length` is
// the row's, or 0 for a team that is left over.
template <int kWidth, typename T, typename Term>
DOPPIO_IN_BLOCK Pair<T> MeansOfRow(const Block& block, const NormRows& rows, int length,
                                   TeamScratch<Pair<T>>& scratch, const Term& term) {
  Pair<T> sums = {};
  for (int k = rows.teams.RankOf(block); k < length; k += rows.teams.size) {
    sums = sums + term(k);
  }
  sums = rows.teams.Join<Sum<Pair<T>>>(block, sums, scratch);
  const T count = rows.length * kWidth;
  return {sums.first / count, sums.second / count};
}

// The means of x - origin and of its square, over `length` packs from x.
template <typename T, int kWidth>
DOPPIO_IN_BLOCK Pair<T> MomentsOfRow(const Block& block, const NormRows& rows,
                                     const Pack<T, kWidth>* x, int length, T origin,
                                     TeamScratch<Pair<T>>& scratch) {
  return MeansOfRow<kWidth>(block, rows, length, scratch, [&](int k) {
    const Pack<T, kWidth> values = x[k];
    Pair<T> sums = {};
    for (int lane = 0; lane < kWidth; ++lane) {
      const T distance = values[lane] - origin;
      sums = sums + Pair<T>{distance, distance * distance};
    }
    return sums;
  });
}

}  // namespace caffe::kernels::cuda
