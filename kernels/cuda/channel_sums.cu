// The gradients of biases, with the work on the same values that can share their pass.
#include <numeric>

#include "kernels/bias_gradient.hpp"
#include "kernels/cuda/blocks/columns.hpp"
#include "kernels/cuda/channel_sums.hpp"
#include "kernels/cuda/held.hpp"

namespace caffe::kernels::cuda {
namespace {

// The distance between the pixels of a channels-last x, or of a slice of its channels.
int64_t PitchOf(const Tensor& x) {
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (axis != 1 && x.size(axis) > 1) {
      return x.strides()[axis];
    }
  }
  return x.size(1);
}

// Sums x where the optional `mask` is above 0, and writes those terms to the optional `copy`.
template <typename T, int kWidth>
void SumChannelPacks(const Context& context, const Tensor& x, const Tensor& mask,
                     const Tensor& copy, const Tensor& sums) {
  using V = Pack<T, kWidth>;
  using Fetched = typename Held<T, kWidth>::Fetched;
  const Held<T, kWidth> from(context, x);
  const Held<T, kWidth> gate(context, mask);
  const Held<T, kWidth> to(context, copy);
  const auto step_of = [](const Tensor& each) {
    return each.defined() ? PitchOf(each) / kWidth : 0;
  };
  const int64_t from_step = step_of(x);
  const int64_t gate_step = step_of(mask);
  const int64_t to_step = step_of(copy);
  T* const totals = Elements<T>(context, sums);
  SumColumns<T, kWidth>(
      context, x.count() / x.size(1), x.size(1) / kWidth,
      [=] DOPPIO_ON_GPU(const ColumnPart& part) {
        V sum = {};
        part.ForRows<8>(
            [&](int64_t row) {
              return Pair<Fetched>{
                  from.Fetch(row * from_step + part.column),
                  gate.defined() ? gate.Fetch(row * gate_step + part.column) : Fetched{}};
            },
            [&](int64_t row, const Pair<Fetched>& fetched) {
              V terms = from.Open(fetched.first);
              const V signs = gate.Open(fetched.second);
              for (int lane = 0; lane < kWidth && gate.defined(); ++lane) {
                terms[lane] *= signs[lane] > 0 ? 1 : 0;
              }
              sum = sum + terms;
              if (to.defined()) {
                to.Store(row * to_step + part.column, terms);
              }
            });
        return sum;
      },
      [=] DOPPIO_ON_GPU(int64_t channel, T sum) { totals[channel] = sum; });
}

template <typename T>
Tensor SumChannels(const Context& context, const Tensor& x, const Tensor& mask,
                   const Tensor& copy) {
  Tensor sums = context.Empty({x.size(1)}, ValueTypeOf(x));
  int64_t pitches = 0;
  for (const Tensor* each : {&x, &mask, &copy}) {
    pitches = each->defined() ? std::gcd(pitches, PitchOf(*each)) : pitches;
  }
  const auto sum_part = [&](int64_t first, int64_t count) {
    const auto part = [&](const Tensor& each, int axis) {
      return each.defined() ? each.Slice(axis, first, count) : each;
    };
    VisitPackWidth<T>(std::gcd(pitches, count), {&x, &mask, &copy}, {}, [&](auto width) {
      SumChannelPacks<T, decltype(width)::value>(context, part(x, 1), part(mask, 1), part(copy, 1),
                                                 part(sums, 0));
    });
  };
  // Padded rows hold whole packs, and then a few elements more.
  const int64_t rest = pitches % kNarrowWidth == 0 ? x.size(1) % kNarrowWidth : 0;
  if (rest < x.size(1)) {
    sum_part(0, x.size(1) - rest);
  }
  if (rest > 0) {
    sum_part(x.size(1) - rest, rest);
  }
  return sums;
}

// Whether x is channels-last, or a slice of the channels of such a tensor.
bool HasEvenPixels(const Tensor& x) {
  const Shape dense = Tensor::Borrow(nullptr, x.shape().With(1, std::max<int64_t>(PitchOf(x), 1)),
                                     x.type(), Layout::kChannelsLast)
                          .strides();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.size(axis) > 1 && x.strides()[axis] != dense[axis]) {
      return false;
    }
  }
  return true;
}

template <typename T>
BiasGradients ReluBiasGradient(const Context& context, const Tensor& y, const Tensor& dy) {
  if (y.count() == 0) {
    return kernels::ReluBiasGradient.Reference(context, y, dy);
  }
  const auto even = [&](const Tensor& x) { return HasEvenPixels(x) ? x : context.ChannelsLast(x); };
  const Tensor dz =
      context.Empty(y.shape(), IsHeldNarrow(y) ? y.type() : dy.type(), Layout::kChannelsLast);
  return {dz, SumChannels<T>(context, even(dy), even(y), dz)};
}

}  // namespace

Tensor ChannelSums(const Context& context, const Tensor& x) {
  return x.type() == ElementType::kFloat64 ? SumChannels<double>(context, x, {}, {})
                                           : SumChannels<float>(context, x, {}, {});
}

Tensor RoundAndSum(const Context& context, const Tensor& x, const Tensor& rounded) {
  return SumChannels<float>(context, x, {}, rounded);
}

DOPPIO_CUDA_KERNEL(ReluBiasGradient);

}  // namespace caffe::kernels::cuda
