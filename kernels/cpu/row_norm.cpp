// An item is taken channels-last, as a matrix of pixels by channels. What holds for a whole group
// is repeated for each of its channels, so that every loop runs along the channels.
#include "kernels/row_norm.hpp"

#include <algorithm>

#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/row_norm.cpp"
#include "kernels/cpu/sums.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// The sizes of an item, and the loops over one. A `term` or a `body` takes a zero as in ForLanes,
// an offset into the item, and a channel.
class ItemLoops {
 public:
  ItemLoops(const Context& context, const Shape& x, int64_t groups)
      : context_(context),
        pixels_(x.count(2)),
        channels_(x[1]),
        groups_(groups),
        width_(channels_ / groups) {}

  int64_t count() const { return pixels_ * channels_; }

  template <typename Body>
  HWY_INLINE void ForEach(const Body& body) const {
    for (int64_t start = 0; start < count(); start += channels_) {
      ForLanes(channels_, [&](auto zero, int64_t c) HWY_ATTR { body(zero, start + c, c); });
    }
  }

  template <typename Term>
  HWY_INLINE void SumEachChannel(const Term& term, float* sums) const {
    if (pixels_ == 1) {
      ForLanes(channels_, [&](auto zero, int64_t c) HWY_ATTR { term(zero, c, c).Store(sums + c); });
      return;
    }
    const Tensor totals =
        ColumnSums<1>(context_, pixels_, channels_, [=](auto zero, int64_t c) HWY_ATTR {
          return [=](int64_t at, int64_t /*row*/)
                     HWY_ATTR { return std::array{term(zero, at, c)}; };
        });
    std::copy_n(totals.data<double>(), channels_, sums);
  }

  // From the sums of the channels, which are sum(zero, channel), to a mean for each group.
  template <typename Sum>
  HWY_INLINE void AverageGroups(const Sum& sum, float* means) const {
    for (int64_t group = 0; group < groups_; ++group) {
      const auto term = [=, first = group * width_](auto zero, int64_t c)
                            HWY_ATTR { return sum(zero, first + c); };
      means[group] = LineSum(width_, term) / static_cast<float>(pixels_ * width_);
    }
  }

  // The mean of `term` for each group. `scratch` holds a number for each channel.
  template <typename Term>
  HWY_INLINE void Average(const Term& term, float* scratch, float* means) const {
    if (pixels_ == 1) {
      AverageGroups([=](auto zero, int64_t c) HWY_ATTR { return term(zero, c, c); }, means);
      return;
    }
    SumEachChannel(term, scratch);
    AverageGroups([=](auto zero, int64_t c) HWY_ATTR { return decltype(zero)::Load(scratch + c); },
                  means);
  }

  HWY_INLINE void Spread(const float* by_group, float* by_channel) const {
    for (int64_t group = 0; group < groups_; ++group) {
      float* const first = by_channel + group * width_;
      const float value = by_group[group];
      ForLanes(width_,
               [=](auto zero, int64_t c) HWY_ATTR { decltype(zero){value}.Store(first + c); });
    }
  }

 private:
  const Context& context_;
  int64_t pixels_;
  int64_t channels_;
  int64_t groups_;
  int64_t width_;
};

NormalizedRows NormalizeRows(const Context& context, const Tensor& any_x, int64_t groups,
                             double eps, const Tensor& any_scale, const Tensor& any_shift) {
  if (any_x.count() == 0) {
    return kernels::NormalizeRows.Reference(context, any_x, groups, eps, any_scale, any_shift);
  }
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor scale = context.Plain(any_scale);
  const Tensor shift = context.Plain(any_shift);
  const ItemLoops loops(context, x.shape(), groups);
  const auto by_row = [&] { return context.Empty({x.size(0), groups}, x.type()); };
  NormalizedRows result = {context.Empty(x.shape(), x.type(), Layout::kChannelsLast),
                           {by_row(), by_row(), by_row()}};
  ParallelFor(x.size(0), 4 * loops.count(), [&](int64_t begin, int64_t end) HWY_ATTR {
    const int64_t channels = x.size(1);
    const Tensor scratch = context.Empty({3, channels}, x.type());
    float* const centres = scratch.data<float>();
    float* const rests = centres + channels;
    float* const factors = rests + channels;
    const float* const scales = scale.data<float>();
    const float* const shifts = shift.data<float>();
    const float* const xs = x.data<float>();
    float* const ys = result.y.data<float>();
    float* const means = result.statistics.mean.data<float>();
    float* const mean_rests = result.statistics.mean_correction.data<float>();
    float* const inverse_deviations = result.statistics.inverse_deviation.data<float>();
    for (int64_t item = begin; item < end; ++item) {
      const float* const from = xs + item * loops.count();
      float* const to = ys + item * loops.count();
      float* const inverse_deviation = inverse_deviations + item * groups;
      const auto value = [=](auto zero, int64_t at, int64_t /*c*/)
                             HWY_ATTR { return decltype(zero)::Load(from + at); };
      const auto distance = [=](auto zero, int64_t at, int64_t c) HWY_ATTR {
        return value(zero, at, c) - decltype(zero)::Load(centres + c);
      };
      const auto centred = [=](auto zero, int64_t at, int64_t c) HWY_ATTR {
        return distance(zero, at, c) - decltype(zero)::Load(rests + c);
      };
      const auto square = [=](auto zero, int64_t at, int64_t c)
                              HWY_ATTR { return centred(zero, at, c) * centred(zero, at, c); };
      loops.Average(value, centres, means + item * groups);
      loops.Spread(means + item * groups, centres);
      loops.Average(distance, rests, mean_rests + item * groups);
      loops.Spread(mean_rests + item * groups, rests);
      loops.Average(square, factors, inverse_deviation);
      for (int64_t group = 0; group < groups; ++group) {
        inverse_deviation[group] =
            1 / std::sqrt(inverse_deviation[group] + static_cast<float>(eps));
      }
      loops.Spread(inverse_deviation, factors);
      loops.ForEach([=](auto zero, int64_t at, int64_t c) HWY_ATTR {
        using V = decltype(zero);
        const V standard = centred(zero, at, c) * V::Load(factors + c);
        MulAdd(standard, V::Load(scales + c), V::Load(shifts + c)).Store(to + at);
      });
    }
  });
  return result;
}

RowNormGradients NormalizeRowsGradient(const Context& context, const Tensor& any_x,
                                       const RowStatistics& rows, const Tensor& any_scale,
                                       const Tensor& any_dy) {
  if (any_x.count() == 0) {
    return kernels::NormalizeRowsGradient.Reference(context, any_x, rows, any_scale, any_dy);
  }
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor dy = context.ChannelsLast(any_dy);
  const Tensor mean = context.Plain(rows.mean);
  const Tensor mean_correction = context.Plain(rows.mean_correction);
  const Tensor inverse_deviation = context.Plain(rows.inverse_deviation);
  const Tensor scale = context.Plain(any_scale);
  const int64_t channels = x.size(1);
  const int64_t groups = mean.size(1);
  const ItemLoops loops(context, x.shape(), groups);
  constexpr int64_t kMostItems = 1024;
  const int parts = PartsOfSum(x.size(0), kMostItems, PartCount(x.size(0), 6 * loops.count()));
  const Tensor dx = context.Empty(x.shape(), x.type(), Layout::kChannelsLast);
  const Tensor d_scales = context.Empty({parts, channels}, x.type());
  const Tensor d_shifts = context.Empty({parts, channels}, x.type());
  ParallelParts(parts, x.size(0), [&](int part, int64_t begin, int64_t end) HWY_ATTR {
    const Tensor scratch = context.Zeros({8, channels}, x.type());
    float* const centres = scratch.data<float>();
    float* const rests = centres + channels;
    float* const factors = rests + channels;
    float* const along_ones = factors + channels;
    float* const along_standard = along_ones + channels;
    float* const d_scale = along_standard + channels;
    float* const d_shift = d_scale + channels;
    float* const by_group = d_shift + channels;
    const float* const scales = scale.data<float>();
    // Adds the sums of `term` to a weight's gradient, and leaves the group means of scale * term.
    const auto project = [&](const auto& term, float* gradient, float* means) HWY_ATTR {
      loops.SumEachChannel(term, means);
      const auto add_and_scale = [=](auto zero, int64_t c) HWY_ATTR {
        using V = decltype(zero);
        const V sum = V::Load(means + c);
        (V::Load(gradient + c) + sum).Store(gradient + c);
        return V::Load(scales + c) * sum;
      };
      loops.AverageGroups(add_and_scale, by_group);
      loops.Spread(by_group, means);
    };
    const float* const xs = x.data<float>();
    const float* const dys = dy.data<float>();
    const float* const row_means = mean.data<float>();
    const float* const row_rests = mean_correction.data<float>();
    const float* const inverse_deviations = inverse_deviation.data<float>();
    float* const dxs = dx.data<float>();
    for (int64_t item = begin; item < end; ++item) {
      const float* const from = xs + item * loops.count();
      const float* const slopes = dys + item * loops.count();
      float* const to = dxs + item * loops.count();
      const auto slope = [=](auto zero, int64_t at, int64_t /*c*/)
                             HWY_ATTR { return decltype(zero)::Load(slopes + at); };
      const auto standard = [=](auto zero, int64_t at, int64_t c) HWY_ATTR {
        using V = decltype(zero);
        return (V::Load(from + at) - V::Load(centres + c) - V::Load(rests + c)) *
               V::Load(factors + c);
      };
      const auto product = [=](auto zero, int64_t at, int64_t c)
                               HWY_ATTR { return slope(zero, at, c) * standard(zero, at, c); };
      loops.Spread(row_means + item * groups, centres);
      loops.Spread(row_rests + item * groups, rests);
      loops.Spread(inverse_deviations + item * groups, factors);
      project(slope, d_shift, along_ones);
      project(product, d_scale, along_standard);
      loops.ForEach([=](auto zero, int64_t at, int64_t c) HWY_ATTR {
        using V = decltype(zero);
        const V lost =
            MulAdd(standard(zero, at, c), V::Load(along_standard + c), V::Load(along_ones + c));
        ((slope(zero, at, c) * V::Load(scales + c) - lost) * V::Load(factors + c)).Store(to + at);
      });
    }
    std::copy_n(d_scale, channels, d_scales.data<float>() + part * channels);
    std::copy_n(d_shift, channels, d_shifts.data<float>() + part * channels);
  });
  return {dx, kernels::SumTo(context, d_scales, {channels}),
          kernels::SumTo(context, d_shifts, {channels})};
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_KERNEL(NormalizeRows)
DOPPIO_VECTOR_KERNEL(NormalizeRowsGradient)
