#include "kernels/batch_norm.hpp"

#include "kernels/arithmetic.hpp"
#include "kernels/reference/zip.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor ChannelSum(const Context& context, const Tensor& x) {
  return kernels::SumTo(context, x, PerChannel(x.shape()));
}

// One over the number of elements in a channel.
double ChannelShare(const Tensor& x) {
  return 1 / static_cast<double>(x.size(0) * x.shape().count(2));
}

Moments ChannelMoments(const Context& context, const Tensor& x) {
  const auto mean_of = [&](const Tensor& terms) {
    return kernels::Scaled(context, ChannelSum(context, terms), ChannelShare(x));
  };
  const Tensor mean = mean_of(x);
  const Tensor distances = kernels::Subtract(context, x, mean);
  const Tensor rest = mean_of(distances);
  const Tensor centred = kernels::Subtract(context, distances, rest);
  const Tensor variance = mean_of(kernels::Multiply(context, centred, centred));
  const Shape channels = {x.size(1)};
  return {mean.Reshape(channels), variance.Reshape(channels), rest.Reshape(channels)};
}

RunningSums NextRunningSums(const Context& context, const RunningSums& sums, double fraction,
                            const Tensor& mean, const Tensor& variance, double unbias) {
  const Tensor total = kernels::Map(context, Elementwise(Elementwise::kPower, 1, 1, 1),
                                    kernels::Scaled(context, sums.total, fraction));
  const double keep = sums.total.Item() == 0 ? 0 : (total.Item() - 1) / sums.total.Item();
  const auto next = [&](const Tensor& sum, double factor, const Tensor& term) {
    return Zip(context, sum, term,
               [=](double old, double added) { return keep * old + factor * added; });
  };
  return {next(sums.mean, 1, mean), next(sums.variance, unbias, variance), total};
}

Tensor Standardized(const Context& context, const Tensor& x, const Standardization& by) {
  const Shape channels = PerChannel(x.shape());
  Tensor centred = kernels::Subtract(context, x, by.mean.Reshape(channels));
  if (by.mean_correction.defined()) {
    centred = kernels::Subtract(context, centred, by.mean_correction.Reshape(channels));
  }
  return kernels::Multiply(context, centred, by.inverse_deviation.Reshape(channels));
}

Tensor BatchNorm(const Context& context, const Tensor& x, const Standardization& by,
                 const Epilogue& epilogue) {
  return ApplyEpilogue(context, epilogue, Standardized(context, x, by));
}

BatchNormGradients BatchNormGradient(const Context& context, const Tensor& x,
                                     const Standardization& by, const Epilogue& epilogue,
                                     const Tensor& y, const Tensor& dy) {
  const Tensor standard = Standardized(context, x, by);
  const Elementwise& activation = epilogue.activation;
  const Tensor at =
      y.defined()
          ? y
          : ApplyEpilogue(context, activation.DerivativeUsesOutput() ? epilogue : epilogue.Linear(),
                          standard);
  const Tensor d_sum = kernels::MapGradient(context, activation, at, dy);
  Tensor gradient = d_sum;
  const Tensor d_shift = ChannelSum(context, gradient);
  const Tensor d_scale = ChannelSum(context, kernels::Multiply(context, gradient, standard));
  if (by.of_batch) {
    // Take out the parts that would only move the mean or the variance.
    const Tensor absorbed =
        kernels::Add(context, kernels::Multiply(context, standard, d_scale), d_shift);
    gradient = kernels::WeightedSum(context, 1, gradient, -ChannelShare(x), absorbed);
  }
  const Tensor gain = Compose(context, {by.inverse_deviation, Tensor()}, epilogue.affine).scale;
  return {kernels::Multiply(context, gradient, gain.Reshape(PerChannel(x.shape()))),
          {{d_scale.Reshape({x.size(1)}), d_shift.Reshape({x.size(1)})}, d_sum}};
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(ChannelMoments);
DOPPIO_REFERENCE_KERNEL(NextRunningSums);
DOPPIO_REFERENCE_KERNEL(BatchNorm);
DOPPIO_REFERENCE_KERNEL(BatchNormGradient);

}  // namespace caffe::kernels
