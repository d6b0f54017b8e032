#include "kernels/cpu/narrow_words.hpp"

#include "base/strided_loop.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/narrow_words.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// The nearest bfloat16, the even one on a tie, in the upper half of each lane.
template <typename V>
HWY_INLINE auto NearestBfloat16(V x) {
  const hn::RebindToUnsigned<typename V::Tag> tag;
  const auto bits = hn::BitCast(tag, Select(hn::IsNaN(x.raw), V(NAN), x).raw);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(tag, 1));
  return hn::And(hn::Add(hn::Add(bits, odd), hn::Set(tag, 0x7fff)), hn::Set(tag, 0xffff0000));
}

// Calls body(zero, i) along a run: a vector at a time only if its elements are `adjacent`.
template <typename Body>
HWY_INLINE void ForRun(int64_t length, bool adjacent, const Body& body) {
  if (adjacent) {
    ForLanes(length, body);
  }
  for (int64_t i = 0; i < length && !adjacent; ++i) {
    body(Floats<1>(), i);
  }
}

void Pair(const Tensor& first, const Tensor& second, const Tensor& words) {
  const StridedLoop loop = {&words, &first, &second};
  const StridedLoop::Offsets steps = loop.steps();
  loop.RunInParallel([&](const StridedLoop::Offsets& at, int64_t length) HWY_ATTR {
    float* const to = words.data<float>() + at[0];
    const float* const low = first.data<float>() + at[1];
    const float* const high = second.data<float>() + at[2];
    ForRun(length, steps == StridedLoop::Offsets{1, 1, 1}, [=](auto zero, int64_t i) HWY_ATTR {
      using V = decltype(zero);
      const auto pair = hn::Or(hn::ShiftRight<16>(NearestBfloat16(V::Load(low + i * steps[1]))),
                               NearestBfloat16(V::Load(high + i * steps[2])));
      V(hn::BitCast(typename V::Tag(), pair)).Store(to + i * steps[0]);
    });
  });
}

Tensor PairHalves(const Context& context, const Tensor& x, int axis) {
  const int64_t pairs = x.size(axis) / 2;
  const Shape shape = PairedShape(x.shape(), axis);
  const int64_t count = shape[axis];
  // A matrix keeps the direction that it runs in.
  const bool transposed = x.rank() == 2 && x.strides()[0] < x.strides()[1];
  const Tensor words = transposed ? context.Empty({shape[1], shape[0]}, x.type()).Transposed()
                                  : context.Empty(shape, x.type(), x.layout());
  Pair(x.Slice(axis, 0, pairs), x.Slice(axis, count, pairs), words.Slice(axis, 0, pairs));
  if (count > pairs) {
    Pair(x.Slice(axis, pairs, 1), context.Zeros(shape.With(axis, 1), x.type(), x.layout()),
         words.Slice(axis, pairs, 1));
  }
  return words;
}

void RoundToBytes(const Tensor& x, const Quantization& rounding, const Tensor& bytes) {
  const StridedLoop loop = {&bytes, &x};
  const StridedLoop::Offsets steps = loop.steps();
  const float scale = rounding.scales[0];
  const auto zero_point = static_cast<float>(rounding.zero_points[0]);
  loop.RunInParallel([&](const StridedLoop::Offsets& at, int64_t length) HWY_ATTR {
    uint8_t* const to = bytes.data<uint8_t>() + at[0];
    const float* const from = x.data<float>() + at[1];
    ForRun(length, steps[0] == 1 && steps[1] == 1, [=](auto zero, int64_t i) HWY_ATTR {
      using V = decltype(zero);
      const hn::Rebind<uint8_t, typename V::Tag> tag;
      const V value = V(hn::Round((V::Load(from + i * steps[1]) / V(scale)).raw)) + V(zero_point);
      const V clamped =
          Select(value > V(UINT8_MAX), V(UINT8_MAX), Select(value > zero, value, zero));
      hn::StoreU(hn::DemoteTo(tag, hn::NearestInt(clamped.raw)), tag, to + i * steps[0]);
    });
  });
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(PairHalves)
DOPPIO_VECTOR_FUNCTION(RoundToBytes)
