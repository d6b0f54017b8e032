#include <cmath>

#include "kernels/cuda/launch.hpp"
#include "kernels/lrn.hpp"

namespace caffe::kernels::cuda {
namespace {

// The channels around an element of a channels-last tensor.
template <typename T>
struct Neighbourhood {
  Neighbourhood(const LrnWindow& window, int64_t channel_count)
      : channels(channel_count),
        reach(window.size / 2),
        gain(window.alpha / window.size),
        floor(window.k),
        exponent(-window.beta) {}

  // The sum of a * b, or for a null b of a.
  DOPPIO_PORTABLE T Dot(const T* a, const T* b, int64_t i) const {
    const int64_t below = i % channels;
    const int64_t above = channels - 1 - below;
    T sum = 0;
    for (int64_t k = i - (below < reach ? below : reach); k <= i + (above < reach ? above : reach);
         ++k) {
      sum += b != nullptr ? a[k] * b[k] : a[k];
    }
    return sum;
  }
  // What is raised to the exponent.
  DOPPIO_PORTABLE T Base(const T* x, int64_t i) const { return floor + gain * Dot(x, x, i); }

  int64_t channels;
  int64_t reach;
  T gain;
  T floor;
  T exponent;
};

template <typename T>
Tensor Lrn(const Context& context, const LrnWindow& window, const Tensor& any_x) {
  const Tensor x = context.ChannelsLast(any_x);
  Tensor y = context.Empty(x.shape(), x.type(), Layout::kChannelsLast);
  const Neighbourhood<T> around(window, x.size(1));
  const T* const from = Elements<T>(context, x);
  T* const to = Elements<T>(context, y);
  ForEach(context, x.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    to[i] = from[i] * std::pow(around.Base(from, i), around.exponent);
  });
  return y;
}

template <typename T>
Tensor LrnGradient(const Context& context, const LrnWindow& window, const Tensor& any_x,
                   const Tensor& any_dy) {
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor dy = context.ChannelsLast(any_dy);
  Tensor dx = context.Empty(x.shape(), x.type(), Layout::kChannelsLast);
  const Tensor d_energy = context.Empty({x.count()}, x.type());
  const Neighbourhood<T> around(window, x.size(1));
  const T* const values = Elements<T>(context, x);
  const T* const from = Elements<T>(context, dy);
  T* const by_energy = Elements<T>(context, d_energy);
  T* const to = Elements<T>(context, dx);
  ForEach(context, x.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    const T base = around.Base(values, i);
    to[i] = from[i] * std::pow(base, around.exponent);
    by_energy[i] = to[i] * values[i] * around.exponent * around.gain / base;
  });
  ForEach(context, x.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    to[i] += 2 * values[i] * around.Dot(by_energy, nullptr, i);
  });
  return dx;
}

}  // namespace

DOPPIO_CUDA_KERNEL(Lrn);
DOPPIO_CUDA_KERNEL(LrnGradient);

}  // namespace caffe::kernels::cuda
