#include "kernels/batch_norm.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/batch_norm.cpp"
#include "kernels/cpu/column_sums.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// y = relu((x - mean) * gain + shift), for each run of channels. The backward pass evaluates the
// very same expression to learn which elements the ReLU let through.
class Normalizer {
 public:
  static bool Covers(const Tensor& x, const Epilogue& epilogue) {
    const Elementwise::Kind kind = epilogue.activation.kind;
    return x.count() > 0 && (kind == Elementwise::kIdentity || kind == Elementwise::kRelu);
  }

  Normalizer(const Context& context, const Standardization& by, const Epilogue& epilogue)
      : gain_(Compose(context, {by.inverse_deviation, Tensor()}, {epilogue.affine.scale, Tensor()})
                  .scale),
        shift_(epilogue.affine.shift.defined() ? epilogue.affine.shift
                                               : context.Zeros(gain_.shape(), gain_.type())),
        channels_{by.mean.data<float>(), gain_.data<float>(), shift_.data<float>(),
                  epilogue.activation.kind == Elementwise::kRelu
                      ? static_cast<float>(epilogue.activation.a)
                      : 1} {}

  template <typename V>
  struct Lanes {
    V mean;
    V gain;
    V shift;
    ReluFunctor<V, false> relu;

    HWY_INLINE V Value(V x) const { return relu.Value(MulAdd(x - mean, gain, shift)); }
    HWY_INLINE V Slope(V x) const { return relu.Slope(MulAdd(x - mean, gain, shift)); }
  };

  struct Channels {
    const float* mean;
    const float* gain;
    const float* shift;
    float negative_slope;

    template <typename V>
    HWY_INLINE Lanes<V> At(V /*zero*/, int64_t c) const {
      return {V::Load(mean + c), V::Load(gain + c), V::Load(shift + c), {V(negative_slope)}};
    }
  };
  const Channels& channels() const { return channels_; }

 private:
  Tensor gain_;
  Tensor shift_;
  Channels channels_;
};

// Calls body(zero, offset, channel) over all of a channels-last tensor.
template <typename Body>
void ForEachPixel(const Tensor& x, const Body& body) {
  const int64_t channels = x.size(1);
  ParallelFor(x.count() / channels, channels, [&](int64_t begin, int64_t end) HWY_ATTR {
    const Body local = body;  // A copy on this stack is one that no store can alias.
    for (int64_t pixel = begin * channels, width = channels; pixel < end * width; pixel += width) {
      ForLanes(width, [&](auto zero, int64_t c) HWY_ATTR { local(zero, pixel + c, c); });
    }
  });
}

Moments ChannelMoments(const Context& context, const Tensor& any_x) {
  if (any_x.count() == 0) {
    return kernels::ChannelMoments.Reference(context, any_x);
  }
  const Tensor x = context.ChannelsLast(any_x);
  const int64_t channels = x.size(1);
  const int64_t pixels = x.count() / channels;
  const float* const values = x.data<float>();
  // One pass is accurate if it measures from near the mean. Any one sample is near enough.
  const float* const pivots = values + pixels / 2 * channels;
  const Tensor sums = ColumnSums<2>(context, pixels, channels, [=](auto zero, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    return [=, pivot = V::Load(pivots + c)](int64_t offset) HWY_ATTR {
      const V distance = V::Load(values + offset) - pivot;
      return std::array{distance, distance * distance};
    };
  });
  Moments moments = {context.Empty({channels}, x.type()), context.Empty({channels}, x.type())};
  const double* const sum = sums.data<double>();
  float* const mean = moments.mean.data<float>();
  float* const variance = moments.variance.data<float>();
  for (int64_t c = 0; c < channels; ++c) {
    const double offset = sum[c] / pixels;
    mean[c] = pivots[c] + offset;
    variance[c] = std::max(sum[channels + c] / pixels - offset * offset, 0.0);
  }
  return moments;
}

Tensor BatchNorm(const Context& context, const Tensor& any_x, const Standardization& by,
                 const Epilogue& epilogue) {
  if (!Normalizer::Covers(any_x, epilogue)) {
    const Elementwise& activation = epilogue.activation;
    return any_x.count() == 0 ? any_x
                              : kernels::Map(context, activation,
                                             BatchNorm(context, any_x, by, {epilogue.affine, {}}));
  }
  const Tensor x = context.ChannelsLast(any_x);
  const Normalizer normalizer(context, by, epilogue);
  Tensor y = context.Empty(x.shape(), x.type(), Layout::kChannelsLast);
  ForEachPixel(x, [from = x.data<float>(), to = y.data<float>(), channels = normalizer.channels()](
                      auto zero, int64_t offset, int64_t c) HWY_ATTR {
    channels.At(zero, c).Value(decltype(zero)::Load(from + offset)).Store(to + offset);
  });
  return y;
}

// dy through an activation that the fused loops do not have.
Tensor BeforeActivation(const Context& context, const Tensor& x, const Standardization& by,
                        const Epilogue& epilogue, const Tensor& dy) {
  const Elementwise& f = epilogue.activation;
  const Tensor at =
      BatchNorm(context, x, by, {epilogue.affine, f.DerivesFromOutput() ? f : Elementwise()});
  return kernels::MapGradient(context, f, at, dy);
}

BatchNormGradients BatchNormGradient(const Context& context, const Tensor& any_x,
                                     const Standardization& by, const Epilogue& epilogue,
                                     const Tensor& any_dy) {
  if (any_x.count() == 0) {
    return kernels::BatchNormGradient.Reference(context, any_x, by, epilogue, any_dy);
  }
  if (!Normalizer::Covers(any_x, epilogue)) {
    return BatchNormGradient(context, any_x, by, {epilogue.affine, {}},
                             BeforeActivation(context, any_x, by, epilogue, any_dy));
  }
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor dy = context.ChannelsLast(any_dy);
  const int64_t width = x.size(1);
  const int64_t pixels = x.count() / width;
  const Normalizer normalizer(context, by, epilogue);
  const Normalizer::Channels channels = normalizer.channels();
  const float* const inputs = x.data<float>();
  const float* const slopes = dy.data<float>();

  const Tensor sums = ColumnSums<2>(context, pixels, width, [=](auto zero, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    return [=, lanes = channels.At(zero, c)](int64_t offset) HWY_ATTR {
      const V input = V::Load(inputs + offset);
      const V gradient = V::Load(slopes + offset) * lanes.Slope(input);
      return std::array{gradient, gradient * (input - lanes.mean)};
    };
  });
  BatchNormGradients result = {
      context.Empty(x.shape(), x.type(), Layout::kChannelsLast),
      {context.Empty({width}, x.type()), context.Empty({width}, x.type())}};
  // What the batch's statistics take out of the gradient: a constant, and a multiple of x - mean.
  const Tensor absorbed = context.Empty({2, width}, x.type());
  float* const constant = absorbed.data<float>();
  float* const multiple = constant + width;
  const double share = by.of_batch ? 1.0 / pixels : 0;
  for (int64_t c = 0; c < width; ++c) {
    const double inverse_deviation = by.inverse_deviation.data<float>()[c];
    const double d_shift = sums.data<double>()[c];
    const double d_scale = sums.data<double>()[width + c] * inverse_deviation;
    result.affine.shift.data<float>()[c] = d_shift;
    result.affine.scale.data<float>()[c] = d_scale;
    constant[c] = share * d_shift;
    multiple[c] = share * d_scale * inverse_deviation;
  }
  ForEachPixel(x, [=, to = result.dx.data<float>()](auto zero, int64_t offset, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    const auto lanes = channels.At(zero, c);
    const V input = V::Load(inputs + offset);
    const V gradient = V::Load(slopes + offset) * lanes.Slope(input);
    const V taken = MulAdd(input - lanes.mean, V::Load(multiple + c), V::Load(constant + c));
    ((gradient - taken) * lanes.gain).Store(to + offset);
  });
  return result;
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_KERNEL(ChannelMoments)
DOPPIO_VECTOR_KERNEL(BatchNorm)
DOPPIO_VECTOR_KERNEL(BatchNormGradient)
