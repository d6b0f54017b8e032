// Normalising each item of a batch by its own statistics.
//
// x is (N, C, ...). Its channels are split into `groups` equal groups, and a row is all the
// elements of one group of one item. LayerNorm is the case of two axes and one group.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// Each is (N, groups).
struct RowStatistics {
  Tensor mean;
  Tensor mean_correction;    // The mean's rounding error, which matters if the mean is large.
  Tensor inverse_deviation;  // 1 / sqrt(variance + eps), with the biased variance.
};
inline RowStatistics On(const Context& context, const RowStatistics& rows) {
  return {On(context, rows.mean), On(context, rows.mean_correction),
          On(context, rows.inverse_deviation)};
}

struct NormalizedRows {
  Tensor y;
  RowStatistics statistics;
};

// x: (N, C, ...), scale and shift: (C) -> scale * (x - mean) * inverse_deviation + shift.
extern Kernel<NormalizedRows(const Context&, const Tensor& x, int64_t groups, double eps,
                             const Tensor& scale, const Tensor& shift)>
    NormalizeRows;

// The same, with y in bfloat16.
extern Kernel<NormalizedRows(const Context&, const Tensor& x, int64_t groups, double eps,
                             const Tensor& scale, const Tensor& shift)>
    NormalizeAndNarrowRows;

// The gradients of x, the scale and the shift, in their shapes.
struct RowNormGradients {
  Tensor x;
  Tensor scale;
  Tensor shift;
};

// Takes the inputs and the statistics of NormalizeRows, and dy: (N, C, ...).
extern Kernel<RowNormGradients(const Context&, const Tensor& x, const RowStatistics&,
                               const Tensor& scale, const Tensor& dy)>
    NormalizeRowsGradient;

// The same, with `addend` added to the gradient of x. On a GPU, both take a dy in bfloat16 too.
extern Kernel<RowNormGradients(const Context&, const Tensor& x, const RowStatistics&,
                               const Tensor& scale, const Tensor& dy, const Tensor& addend)>
    AddNormalizeRowsGradient;

}  // namespace kernels
}  // namespace caffe
