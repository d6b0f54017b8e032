#include "kernels/lrn.hpp"

#include <algorithm>

#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// At each channel, the sum of x over the `size` channels around it.
Tensor NeighbourSum(const Context& context, const Tensor& x, int64_t size) {
  const int64_t channels = x.size(1);
  const int64_t reach = std::min(size / 2, channels - 1);
  Tensor sum = context.Zeros(x.shape(), x.type(), x.layout());
  for (int64_t offset = -reach; offset <= reach; ++offset) {
    const int64_t overlap = channels - std::abs(offset);
    const Tensor target = sum.Slice(1, std::max<int64_t>(-offset, 0), overlap);
    const Tensor neighbours = x.Slice(1, std::max<int64_t>(offset, 0), overlap);
    target.CopyFrom(kernels::Add(context, target, neighbours));
  }
  return sum;
}

// From the neighbours' sum of squares to the factor on x.
Elementwise Damping(const LrnWindow& window) {
  return Elementwise(Elementwise::kPower, window.alpha / window.size, window.k, -window.beta);
}

Tensor Lrn(const Context& context, const LrnWindow& window, const Tensor& x) {
  const Tensor energy = NeighbourSum(context, kernels::Multiply(context, x, x), window.size);
  return kernels::Multiply(context, x, kernels::Map(context, Damping(window), energy));
}

Tensor LrnGradient(const Context& context, const LrnWindow& window, const Tensor& x,
                   const Tensor& dy) {
  const Tensor energy = NeighbourSum(context, kernels::Multiply(context, x, x), window.size);
  const Tensor direct =
      kernels::Multiply(context, dy, kernels::Map(context, Damping(window), energy));
  const Tensor d_energy =
      kernels::MapGradient(context, Damping(window), energy, kernels::Multiply(context, dy, x));
  const Tensor d_squares = NeighbourSum(context, d_energy, window.size);
  return kernels::WeightedSum(context, 1, direct, 2, kernels::Multiply(context, x, d_squares));
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(Lrn);
DOPPIO_REFERENCE_KERNEL(LrnGradient);

}  // namespace caffe::kernels
