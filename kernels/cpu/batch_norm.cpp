#include "kernels/batch_norm.hpp"

#include "kernels/arithmetic.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/batch_norm.cpp"
#include "kernels/cpu/sums.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// y = relu((x - mean) * gain + shift + addend), for each run of channels. With no addend, the
// backward pass evaluates the very same expression to learn which elements the ReLU let through.
class Normalizer {
 public:
  static bool Covers(const Elementwise& f) {
    return f.kind == Elementwise::kIdentity || f.kind == Elementwise::kRelu;
  }

  Normalizer(const Context& context, const Standardization& by, const Epilogue& epilogue)
      : map_(AfterMean(context, by, epilogue.affine)),
        channels_{by.mean.data<float>(), map_.scale.data<float>(), map_.shift.data<float>(),
                  epilogue.activation.kind == Elementwise::kRelu
                      ? static_cast<float>(epilogue.activation.a)
                      : 1} {}

  template <typename V>
  struct Lanes {
    V mean;
    V gain;
    V shift;
    ReluFunctor<V, false> relu;

    HWY_INLINE V Affine(V x) const { return MulAdd(x - mean, gain, shift); }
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
  // All that follows x - mean, as one gain and one shift.
  static ChannelAffine AfterMean(const Context& context, const Standardization& by,
                                 const ChannelAffine& affine) {
    const Tensor gain = Compose(context, {by.inverse_deviation, Tensor()}, affine).scale;
    const Tensor shift =
        affine.shift.defined() ? affine.shift : context.Zeros(gain.shape(), gain.type());
    return {gain, by.mean_correction.defined()
                      ? Subtract(context, shift, Multiply(context, by.mean_correction, gain))
                      : shift};
  }

  ChannelAffine map_;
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

// From a few pixels. One alone may lie far enough out to cost the variance several bits.
template <typename T>
void EstimateMeans(const T* values, int64_t pixels, int64_t channels, float* __restrict means) {
  constexpr int kSamples = 8;
  std::fill_n(means, channels, 0);
  for (int sample = 0; sample < kSamples; ++sample) {
    const T* const pixel = values + (2 * sample + 1) * pixels / (2 * kSamples) * channels;
    for (int64_t c = 0; c < channels; ++c) {
      means[c] += static_cast<float>(pixel[c]) / kSamples;
    }
  }
}

// Measures the moments in one pass, from the estimate in `moments.mean`. Returns whether that was
// near enough for the variance to be accurate.
template <typename T>
bool MeasureFromEstimate(const Context& context, const Tensor& x, const T* values,
                         const Moments& moments) {
  constexpr double kMostDeviations = 4;
  const int64_t channels = x.size(1);
  const int64_t pixels = x.count() / channels;
  float* const mean = moments.mean.data<float>();
  const int64_t ahead = RowsAhead(channels) * channels;
  const Tensor sums = ColumnSums<2>(context, pixels, channels, [=](auto zero, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    return [=, pivot = V::Load(mean + c)](int64_t offset, int64_t /*row*/) HWY_ATTR {
      __builtin_prefetch(values + offset + ahead);
      const V distance = V::Load(values + offset) - pivot;
      return std::array{distance, RoundedProduct(distance, distance)};
    };
  });
  const double* const sum = sums.data<double>();
  float* const variance = moments.variance.data<float>();
  float* const rest = moments.mean_correction.data<float>();
  bool near = true;
  for (int64_t c = 0; c < channels; ++c) {
    const double offset = sum[c] / pixels;
    const double exact = mean[c] + offset;
    mean[c] = exact;
    rest[c] = exact - mean[c];
    variance[c] = std::max(sum[channels + c] / pixels - offset * offset, 0.0);
    near = near && offset * offset <= kMostDeviations * kMostDeviations * variance[c];
  }
  return near;
}

Moments ChannelMoments(const Context& context, const Tensor& any_x) {
  if (any_x.count() == 0) {
    return kernels::ChannelMoments.Reference(
        context, kernels::StoredAs(context, any_x, ElementType::kFloat32));
  }
  const Tensor x = context.ChannelsLast(any_x);
  const int64_t channels = x.size(1);
  const auto each = [&] { return context.Empty({channels}, ElementType::kFloat32); };
  Moments moments = {each(), each(), each()};
  VisitStorage(x, [&](const auto* values) HWY_ATTR {
    EstimateMeans(values, x.count() / channels, channels, moments.mean.data<float>());
    if (!MeasureFromEstimate(context, x, values, moments)) {
      MeasureFromEstimate(context, x, values, moments);  // The estimate is by then the mean itself.
    }
  });
  return moments;
}

// Channels-last and of x's type, unless it is undefined.
Tensor Like(const Context& context, const Tensor& x, const Tensor& other) {
  return other.defined() ? context.ChannelsLast(kernels::StoredAs(context, other, x.type()))
                         : other;
}

Tensor BatchNorm(const Context& context, const Tensor& any_x, const Standardization& by,
                 const Epilogue& epilogue) {
  if (any_x.count() == 0) {
    return any_x;
  }
  if (!Normalizer::Covers(epilogue.activation)) {
    return kernels::Map(context, epilogue.activation,
                        BatchNorm(context, any_x, by, epilogue.Linear()));
  }
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor addend = Like(context, x, epilogue.addend);
  const Normalizer normalizer(context, by, epilogue);
  Tensor y = context.Empty(x.shape(), x.type(), Layout::kChannelsLast);
  VisitStorage(x, [&](auto* from) HWY_ATTR {
    using T = std::remove_pointer_t<decltype(from)>;
    ForEachPixel(x,
                 [from, to = y.data<T>(), added = addend.data_or_null<T>(),
                  channels = normalizer.channels()](auto zero, int64_t offset, int64_t c) HWY_ATTR {
                   using V = decltype(zero);
                   const auto lanes = channels.At(zero, c);
                   const V value = lanes.Affine(V::Load(from + offset));
                   lanes.relu.Value(added != nullptr ? value + V::Load(added + offset) : value)
                       .Store(to + offset);
                 });
  });
  return y;
}

// dy through an activation that the fused loops do not have.
Tensor BeforeActivation(const Context& context, const Tensor& x, const Standardization& by,
                        const Epilogue& epilogue, const Tensor& y, const Tensor& dy) {
  const Elementwise& f = epilogue.activation;
  const Tensor at =
      y.defined()
          ? y
          : BatchNorm(context, x, by, f.DerivativeUsesOutput() ? epilogue : epilogue.Linear());
  return kernels::MapGradient(context, f, at, dy);
}

// From the sums of the gradient g and of g (x - mean), sets the gradients of the scale and the
// shift. Returns what the batch's statistics take out of g: a constant, and a multiple of x - mean.
Tensor Absorbed(const Context& context, const Standardization& by, int64_t pixels,
                const Tensor& sums, ChannelAffine* gradients) {
  const int64_t width = sums.size(1);
  *gradients = {context.Empty({width}, ElementType::kFloat32),
                context.Empty({width}, ElementType::kFloat32)};
  Tensor absorbed = context.Empty({2, width}, ElementType::kFloat32);
  const double share = by.of_batch ? 1.0 / pixels : 0;
  const double* const sum = sums.data<double>();
  const float* const inverse_deviation = by.inverse_deviation.data<float>();
  const float* const rests = by.mean_correction.data_or_null<float>();
  float* const d_scale = gradients->scale.data<float>();
  float* const d_shift = gradients->shift.data<float>();
  float* const parts = absorbed.data<float>();
  for (int64_t c = 0; c < width; ++c) {
    const double rest = rests != nullptr ? rests[c] : 0;
    d_shift[c] = sum[c];
    d_scale[c] = (sum[width + c] - rest * sum[c]) * inverse_deviation[c];
    parts[width + c] = share * d_scale[c] * inverse_deviation[c];
    parts[c] = share * d_shift[c] - rest * parts[width + c];
  }
  return absorbed;
}

// x and dy are channels-last, and hold T.
template <typename T>
BatchNormGradients GradientInTwoPasses(const Context& context, const Tensor& x,
                                       const Standardization& by, const Epilogue& epilogue,
                                       const Tensor& any_y, const Tensor& dy) {
  const int64_t width = x.size(1);
  const int64_t pixels = x.count() / width;
  const Normalizer normalizer(context, by, epilogue);
  const Normalizer::Channels channels = normalizer.channels();
  const T* const inputs = x.data<T>();
  const T* const gradients = dy.data<T>();

  // After an addend, the first pass stores the gradient that passes the ReLU, which is the
  // addend's.
  const bool stores = any_y.defined() && channels.negative_slope != 1;
  const Tensor y = stores ? Like(context, x, any_y) : Tensor();
  BatchNormGradients result = {context.EmptyLike(x), {{}, stores ? context.EmptyLike(x) : dy}};
  const T* const outputs = y.data_or_null<T>();
  T* const passed = result.epilogue.addend.data<T>();

  const int64_t ahead = RowsAhead(width) * width;
  const Tensor sums = ColumnSums<2>(context, pixels, width, [=](auto zero, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    return [=, lanes = channels.At(zero, c)](int64_t offset, int64_t /*row*/) HWY_ATTR {
      __builtin_prefetch(inputs + offset + ahead);
      __builtin_prefetch(gradients + offset + ahead);
      if (stores) {
        __builtin_prefetch(outputs + offset + ahead);
      }
      const V input = V::Load(inputs + offset);
      const V at = stores ? V::Load(outputs + offset) : lanes.Affine(input);
      const V gradient = V::Load(gradients + offset) * lanes.relu.Derivative(at);
      if (stores) {
        gradient.Store(passed + offset);
      }
      return std::array{gradient, RoundedProduct(gradient, input - lanes.mean)};
    };
  });
  const Tensor absorbed = Absorbed(context, by, pixels, sums, &result.epilogue.affine);
  ForEachPixel(x, [=, parts = absorbed.data<float>(), to = result.dx.data<T>()](
                      auto zero, int64_t offset, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    const auto lanes = channels.At(zero, c);
    const V input = V::Load(inputs + offset);
    const V gradient =
        V::Load(passed + offset) * (stores ? V(1) : lanes.relu.Derivative(lanes.Affine(input)));
    const V taken = MulAdd(input - lanes.mean, V::Load(parts + width + c), V::Load(parts + c));
    ((gradient - taken) * lanes.gain).Store(to + offset);
  });
  return result;
}

BatchNormGradients BatchNormGradient(const Context& context, const Tensor& any_x,
                                     const Standardization& by, const Epilogue& epilogue,
                                     const Tensor& any_y, const Tensor& any_dy) {
  if (any_x.count() == 0) {
    const auto floats = [&](const Tensor& x) {
      return kernels::StoredAs(context, x, ElementType::kFloat32);
    };
    return kernels::BatchNormGradient.Reference(context, floats(any_x), by, epilogue, floats(any_y),
                                                floats(any_dy));
  }
  if (!Normalizer::Covers(epilogue.activation)) {
    return BatchNormGradient(context, any_x, by, epilogue.Linear(), Tensor(),
                             BeforeActivation(context, any_x, by, epilogue, any_y, any_dy));
  }
  const Tensor x = context.ChannelsLast(any_x);
  return (IsNarrow(x) ? GradientInTwoPasses<BFloat16>
                      : GradientInTwoPasses<float>)(context, x, by, epilogue, any_y,
                                                    Like(context, x, any_dy));
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_KERNEL(ChannelMoments)
DOPPIO_VECTOR_KERNEL(BatchNorm)
DOPPIO_VECTOR_KERNEL(BatchNormGradient)
