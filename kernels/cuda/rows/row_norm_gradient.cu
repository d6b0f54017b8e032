// The gradients of LayerNorm and RMSNorm in two launches, and of GroupNorm in two or three.
//
// A block takes a strip of rows. For a matrix it then sums the strip's terms of the weights'
// gradients, while they are in the cache, and the second launch adds up the strips.
#include <cmath>

#include "kernels/attention/rms_norm.hpp"
#include "kernels/cuda/held.hpp"
#include "kernels/cuda/rows/norm_rows.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels::cuda {
namespace {

template <typename T, int kWidth>
struct RowNormBackward {
  using V = Pack<T, kWidth>;
  using Sums = Pair<V>;  // For the scale and the shift.

  struct Scratch {
    TeamScratch<Pair<T>> along;
    TeamScratch<Sums> across;
  };

  // Writes the gradient of x in each team's row. A row at or after `end` is left out.
  DOPPIO_IN_BLOCK void Differentiate(const Block& block, int64_t row, int64_t end,
                                     TeamScratch<Pair<T>>& scratch) const {
    const int rank = rows.teams.RankOf(block);
    const int length = row < end ? rows.length : 0;
    const int64_t start = row * length;
    Standardizer<T> standard = {};
    if (!statistics.centred()) {
      const T square = MomentsOfRow(block, rows, x + start, length, T{0}, scratch).second;
      standard.inverse_deviation = 1 / std::sqrt(square + eps);
      if (rank == 0 && row < end) {
        statistics.inverse_deviation[row] = standard.inverse_deviation;
      }
    } else if (row < end) {
      standard = statistics[row];
    }
    const Pair<T> means = MeansOfRow<kWidth>(block, rows, length, scratch, [&](int k) {
      const V values = x[start + k];
      const V slopes = dy.Load(start + k);
      const V gains = scale[rows.Channel(row, k)];
      Pair<T> sums = {};
      for (int lane = 0; lane < kWidth; ++lane) {
        const T slope = slopes[lane] * gains[lane];
        sums = sums + Pair<T>{slope, slope * standard(values[lane])};
      }
      return sums;
    });
    // No change of x moves the standard values along themselves, or centred ones along a constant.
    const T constant = statistics.centred() ? means.first : 0;
    for (int k = rank; k < length; k += rows.teams.size) {
      const V values = x[start + k];
      const V gains = scale[rows.Channel(row, k)];
      V slopes = dy.Load(start + k);
      const V added = addend != nullptr ? addend[start + k] : V{};
      for (int lane = 0; lane < kWidth; ++lane) {
        const T along_itself = standard(values[lane]) * means.second;
        slopes[lane] =
            (slopes[lane] * gains[lane] - constant - along_itself) * standard.inverse_deviation;
      }
      dx[start + k] = slopes + added;
    }
  }

  // What pack k of a row adds to the gradients of its weights.
  DOPPIO_IN_BLOCK Sums Terms(int64_t row, int64_t k) const {
    const Standardizer<T> standard = statistics[row];
    Sums terms = {x[row * rows.length + k], dy.Load(row * rows.length + k)};
    for (int lane = 0; lane < kWidth; ++lane) {
      terms.first[lane] = standard(terms.first[lane]) * terms.second[lane];
    }
    return terms;
  }

  // Sums those over the rows of a matrix from `first` to `end`, for each column.
  DOPPIO_IN_BLOCK void SumStrip(const Block& block, Teams teams, int64_t first, int64_t end,
                                TeamScratch<Sums>& scratch, Sums* columns) const {
    const int rank = teams.RankOf(block);
    for (int left = 0; left < rows.length; left += teams.count()) {
      const int column = left + teams.TeamOf(block);
      Sums sums = {};
      for (int64_t row = first + rank; row < end && column < rows.length; row += teams.size) {
        sums = sums + Terms(row, column);
      }
      sums = teams.Join<Sum<Sums>>(block, sums, scratch);
      if (rank == 0 && column < rows.length) {
        columns[column] = sums;
      }
    }
  }

  NormRows rows;
  Standardizers<T> statistics;
  T eps;
  const V* x;
  const V* scale;
  Held<T, kWidth> dy;
  const V* addend;
  V* dx;
};

// The tensors are plain. With no mean it is RMSNorm, whose inverse deviations it finds by `eps`.
template <typename T, int kWidth>
RowNormGradients DifferentiateRowPacks(const Context& context, const Tensor& x,
                                       const RowStatistics& statistics, T eps, const Tensor& scale,
                                       const Tensor& dy, const Tensor& addend) {
  using Pass = RowNormBackward<T, kWidth>;
  using Sums = typename Pass::Sums;
  using Scratch = typename Pass::Scratch;
  constexpr int64_t kMostStrips = 512;
  const int64_t groups = statistics.inverse_deviation.size(1);
  const NormRows rows(x.shape(), groups, kWidth);
  const auto each = [&] { return context.Empty({x.size(1)}, x.type()); };
  RowNormGradients gradients = {context.Empty(x.shape(), x.type()), each(), each()};
  const auto packs = [&](const Tensor& tensor) { return Packs<T, kWidth>(context, tensor); };
  const Pass pass = {rows,         {context, statistics}, eps,           packs(x),
                     packs(scale), {context, dy},         packs(addend), packs(gradients.x)};

  const int at_once = rows.teams.count();
  const int64_t strip = PiecesOf(rows.count, kMostStrips * at_once) * at_once;
  const int64_t strips = PiecesOf(rows.count, strip);
  const bool matrix = NormRows::AreMatrixRows(x.shape(), groups);
  const Teams across = TeamsFor({rows.length, strip, false});
  const Tensor bytes =
      context.Empty({matrix ? strips : 0, rows.length, sizeof(Sums)}, ElementType::kUint8);
  Sums* const partial = static_cast<Sums*>(bytes.raw_data());
  ForEachBlock<kTeamThreads, Scratch>(
      context, strips, [=] DOPPIO_ON_GPU(const Block& block, Scratch& scratch) {
        const int64_t first = block.index * strip;
        const int64_t end = first + strip < rows.count ? first + strip : rows.count;
        for (int64_t top = first; top < end; top += at_once) {
          pass.Differentiate(block, top + rows.teams.TeamOf(block), end, scratch.along);
        }
        if (matrix) {
          block.Sync();  // For RMSNorm's deviations.
          pass.SumStrip(block, across, first, end, scratch.across,
                        partial + block.index * rows.length);
        }
      });

  auto* const d_scale = packs(gradients.scale);
  auto* const d_shift = packs(gradients.shift);
  const auto finish = [=] DOPPIO_ON_GPU(int64_t channel, const Sums& sums) {
    d_scale[channel] = sums.first;
    d_shift[channel] = sums.second;
  };
  if (matrix) {
    JoinParts<Sum<Sums>>(context, partial, rows.length, strips, finish);
  } else {
    Reduce<Sum<Sums>>(
        context, {x.size(1), x.size(0) * rows.inner, rows.inner > 1},
        [=] DOPPIO_ON_GPU(int64_t channel, int64_t k) {
          return pass.Terms(k / rows.inner * rows.groups + channel / rows.channels,
                            channel % rows.channels * rows.inner + k % rows.inner);
        },
        finish);
  }
  return gradients;
}

template <typename T>
RowNormGradients DifferentiateRows(const Context& context, const Tensor& any_x,
                                   const RowStatistics& statistics, double eps,
                                   const Tensor& any_scale, const Tensor& any_dy,
                                   const Tensor& any_addend) {
  const Tensor x = context.Plain(any_x);
  const Tensor scale = context.Plain(any_scale);
  const Tensor dy = context.Plain(any_dy);
  const Tensor addend = any_addend.defined() ? context.Plain(any_addend) : any_addend;
  const bool wide = NormRows::AreMatrixRows(x.shape(), statistics.inverse_deviation.size(1)) &&
                    FillsPacks<T>(x.size(1), {&x, &scale, &dy, &addend});
  const auto run = wide ? DifferentiateRowPacks<T, kWidest<T>> : DifferentiateRowPacks<T, 1>;
  return run(context, x, statistics, eps, scale, dy, addend);
}

template <typename T>
RowNormGradients AddNormalizeRowsGradient(const Context& context, const Tensor& x,
                                          const RowStatistics& rows, const Tensor& scale,
                                          const Tensor& dy, const Tensor& addend) {
  if (!NormRows::Take(x.shape(), rows.mean.size(1))) {
    return kernels::AddNormalizeRowsGradient.Reference(context, x, rows, scale, dy, addend);
  }
  const RowStatistics plain = {context.Plain(rows.mean), context.Plain(rows.mean_correction),
                               context.Plain(rows.inverse_deviation)};
  return DifferentiateRows<T>(context, x, plain, 0, scale, dy, addend);
}

template <typename T>
RowNormGradients NormalizeRowsGradient(const Context& context, const Tensor& x,
                                       const RowStatistics& rows, const Tensor& scale,
                                       const Tensor& dy) {
  if (!NormRows::Take(x.shape(), rows.mean.size(1))) {
    return kernels::NormalizeRowsGradient.Reference(context, x, rows, scale,
                                                    kernels::StoredAs(context, dy, x.type()));
  }
  return AddNormalizeRowsGradient<T>(context, x, rows, scale, dy, {});
}

template <typename T>
RmsNormGradients RmsNormGradient(const Context& context, const Tensor& x, const Tensor& scale,
                                 double eps, const Tensor& dy) {
  if (!NormRows::Take(x.shape(), 1)) {
    return kernels::RmsNormGradient.Reference(context, x, scale, eps, dy);
  }
  const RowStatistics rows = {{}, {}, context.Empty({x.size(0), 1}, x.type())};
  const RowNormGradients gradients = DifferentiateRows<T>(context, x, rows, eps, scale, dy, {});
  return {gradients.x, gradients.scale};
}

}  // namespace

DOPPIO_CUDA_KERNEL(NormalizeRowsGradient);
DOPPIO_CUDA_KERNEL(AddNormalizeRowsGradient);
DOPPIO_CUDA_KERNEL(RmsNormGradient);

}  // namespace caffe::kernels::cuda
