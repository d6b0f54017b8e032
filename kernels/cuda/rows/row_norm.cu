// LayerNorm, GroupNorm and RMSNorm in one launch. A team reads its row again from the cache.
#include <cmath>

#include "kernels/attention/rms_norm.hpp"
#include "kernels/cuda/held.hpp"
#include "kernels/cuda/rows/norm_rows.hpp"

namespace caffe::kernels::cuda {
namespace {

// The tensors are plain. With no statistics and no shift, it is RMSNorm.
template <typename T, int kWidth>
void NormalizeRowPacks(const Context& context, const Tensor& x, int64_t groups, T eps,
                       const Tensor& scale, const Tensor& shift, const NormalizedRows& result) {
  using V = Pack<T, kWidth>;
  using Scratch = TeamScratch<Pair<T>>;
  const NormRows rows(x.shape(), groups, kWidth);
  const Standardizers<T> found(context, result.statistics);
  const V* const from = Packs<T, kWidth>(context, x);
  const V* const scales = Packs<T, kWidth>(context, scale);
  const V* const shifts = Packs<T, kWidth>(context, shift);
  const Held<T, kWidth> to(context, result.y);
  ForEachBlock<kTeamThreads, Scratch>(
      context, PiecesOf(rows.count, rows.teams.count()),
      [=] DOPPIO_ON_GPU(const Block& block, Scratch& scratch) {
        const int64_t row = block.index * rows.teams.count() + rows.teams.TeamOf(block);
        const int rank = rows.teams.RankOf(block);
        const int length = row < rows.count ? rows.length : 0;
        const V* const own = from + row * length;
        Pair<T> moments = MomentsOfRow(block, rows, own, length, T{0}, scratch);
        Standardizer<T> standard = {};
        if (found.centred()) {
          standard.mean = moments.first;
          moments = MomentsOfRow(block, rows, own, length, standard.mean, scratch);
          standard.mean_correction = moments.first;
        }
        const T variance = moments.second - standard.mean_correction * standard.mean_correction;
        standard.inverse_deviation = 1 / std::sqrt((variance < 0 ? 0 : variance) + eps);
        if (found.centred() && rank == 0 && row < rows.count) {
          found.mean[row] = standard.mean;
          found.mean_correction[row] = standard.mean_correction;
          found.inverse_deviation[row] = standard.inverse_deviation;
        }
        for (int k = rank; k < length; k += rows.teams.size) {
          const int64_t channel = rows.Channel(row, k);
          const V gains = scales[channel];
          const V offsets = shifts != nullptr ? shifts[channel] : V{};
          V values = own[k];
          for (int lane = 0; lane < kWidth; ++lane) {
            values[lane] = standard(values[lane]) * gains[lane] + offsets[lane];
          }
          to.Store(row * length + k, values);
        }
      });
}

template <typename T>
NormalizedRows NormalizeRowsInto(const Context& context, const Tensor& any_x, int64_t groups,
                                 double eps, const Tensor& any_scale, const Tensor& any_shift,
                                 const RowStatistics& statistics, ElementType type) {
  const Tensor x = context.Plain(any_x);
  const Tensor scale = context.Plain(any_scale);
  const Tensor shift = any_shift.defined() ? context.Plain(any_shift) : any_shift;
  NormalizedRows result = {context.Empty(x.shape(), type), statistics};
  const bool wide =
      NormRows::AreMatrixRows(x.shape(), groups) && FillsPacks<T>(x.size(1), {&x, &scale, &shift});
  const auto normalize = wide ? NormalizeRowPacks<T, kWidest<T>> : NormalizeRowPacks<T, 1>;
  normalize(context, x, groups, eps, scale, shift, result);
  return result;
}

template <typename T>
NormalizedRows NormalizeRows(const Context& context, const Tensor& x, int64_t groups, double eps,
                             const Tensor& scale, const Tensor& shift) {
  if (!NormRows::Take(x.shape(), groups)) {
    return kernels::NormalizeRows.Reference(context, x, groups, eps, scale, shift);
  }
  const auto each = [&] { return context.Empty({x.size(0), groups}, x.type()); };
  return NormalizeRowsInto<T>(context, x, groups, eps, scale, shift, {each(), each(), each()},
                              x.type());
}

NormalizedRows NormalizeAndNarrowRows(const Context& context, const Tensor& x, int64_t groups,
                                      double eps, const Tensor& scale, const Tensor& shift) {
  if (!NormRows::Take(x.shape(), groups)) {
    return kernels::NormalizeAndNarrowRows.Reference(context, x, groups, eps, scale, shift);
  }
  const auto each = [&] { return context.Empty({x.size(0), groups}, x.type()); };
  return NormalizeRowsInto<float>(context, x, groups, eps, scale, shift, {each(), each(), each()},
                                  ElementType::kBFloat16);
}

template <typename T>
Tensor RmsNorm(const Context& context, const Tensor& x, const Tensor& scale, double eps) {
  if (!NormRows::Take(x.shape(), 1)) {
    return kernels::RmsNorm.Reference(context, x, scale, eps);
  }
  return NormalizeRowsInto<T>(context, x, 1, eps, scale, {}, {}, x.type()).y;
}

}  // namespace

DOPPIO_CUDA_KERNEL(NormalizeRows);
DOPPIO_TUNED_KERNEL(kCuda, NormalizeAndNarrowRows);
DOPPIO_CUDA_KERNEL(RmsNorm);

}  // namespace caffe::kernels::cuda
