#include "kernels/row_norm.hpp"

#include <algorithm>

#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// Views in which tensors broadcast against (N, groups, channels of a group, the other axes).
class GroupedViews {
 public:
  GroupedViews(const Context& context, const Shape& x, int64_t groups)
      : context_(context), shape_{x[0], groups, x[1] / groups, x.count(2)} {}

  Tensor Whole(const Tensor& x) const { return context_.Reshaped(x, shape_); }
  Tensor ByRow(const Tensor& values) const { return context_.Reshaped(values, rows()); }
  Tensor ByChannel(const Tensor& values) const { return context_.Reshaped(values, channels()); }

  Tensor RowMeans(const Tensor& x) const {
    return kernels::Scaled(context_, kernels::SumTo(context_, x, rows()),
                           1.0 / std::max<int64_t>(shape_.count(2), 1));
  }
  Tensor ChannelSums(const Tensor& x) const {
    return context_.Reshaped(kernels::SumTo(context_, x, channels()), {shape_.count(1, 3)});
  }

 private:
  Shape rows() const { return {shape_[0], shape_[1], 1, 1}; }
  Shape channels() const { return {1, shape_[1], shape_[2], 1}; }

  const Context& context_;
  Shape shape_;
};

NormalizedRows NormalizeRows(const Context& context, const Tensor& x, int64_t groups, double eps,
                             const Tensor& scale, const Tensor& shift) {
  const GroupedViews views(context, x.shape(), groups);
  const Tensor grouped = views.Whole(x);
  const Tensor mean = views.RowMeans(grouped);
  const Tensor distances = kernels::Subtract(context, grouped, mean);
  const Tensor rest = views.RowMeans(distances);
  const Tensor centred = kernels::Subtract(context, distances, rest);
  const Tensor variance = views.RowMeans(kernels::Multiply(context, centred, centred));
  const Tensor inverse_deviation =
      kernels::Map(context, Elementwise(Elementwise::kPower, 1, eps, -0.5), variance);
  const Tensor standard = kernels::Multiply(context, centred, inverse_deviation);
  const Tensor scaled = kernels::Multiply(context, standard, views.ByChannel(scale));
  const Tensor y = kernels::Add(context, scaled, views.ByChannel(shift));
  const Shape rows = {x.size(0), groups};
  return {context.Reshaped(y, x.shape()),
          {context.Reshaped(mean, rows), context.Reshaped(rest, rows),
           context.Reshaped(inverse_deviation, rows)}};
}

RowNormGradients NormalizeRowsGradient(const Context& context, const Tensor& x,
                                       const RowStatistics& rows, const Tensor& scale,
                                       const Tensor& dy) {
  const GroupedViews views(context, x.shape(), rows.mean.size(1));
  const auto times = [&](const Tensor& a, const Tensor& b) {
    return kernels::Multiply(context, a, b);
  };
  const auto minus = [&](const Tensor& a, const Tensor& b) {
    return kernels::Subtract(context, a, b);
  };
  const Tensor factor = views.ByRow(rows.inverse_deviation);
  const Tensor distances = minus(views.Whole(x), views.ByRow(rows.mean));
  const Tensor standard = times(minus(distances, views.ByRow(rows.mean_correction)), factor);
  const Tensor slopes = views.Whole(dy);
  const Tensor d_standard = times(slopes, views.ByChannel(scale));
  // No change of x moves the standard values along a constant, or along themselves.
  const Tensor along_itself = times(standard, views.RowMeans(times(standard, d_standard)));
  const Tensor dx =
      times(minus(minus(d_standard, views.RowMeans(d_standard)), along_itself), factor);
  return {context.Reshaped(dx, x.shape()), views.ChannelSums(times(slopes, standard)),
          views.ChannelSums(slopes)};
}

NormalizedRows NormalizeAndNarrowRows(const Context& context, const Tensor& x, int64_t groups,
                                      double eps, const Tensor& scale, const Tensor& shift) {
  const NormalizedRows rows = kernels::NormalizeRows(context, x, groups, eps, scale, shift);
  return {kernels::StoredAs(context, rows.y, ElementType::kBFloat16), rows.statistics};
}

RowNormGradients AddNormalizeRowsGradient(const Context& context, const Tensor& x,
                                          const RowStatistics& rows, const Tensor& scale,
                                          const Tensor& dy, const Tensor& addend) {
  RowNormGradients gradients = kernels::NormalizeRowsGradient(context, x, rows, scale, dy);
  gradients.x = kernels::Add(context, gradients.x, addend);
  return gradients;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(NormalizeRows);
DOPPIO_REFERENCE_KERNEL(NormalizeAndNarrowRows);
DOPPIO_REFERENCE_KERNEL(NormalizeRowsGradient);
DOPPIO_REFERENCE_KERNEL(AddNormalizeRowsGradient);

}  // namespace caffe::kernels
