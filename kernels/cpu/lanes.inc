// Vectors of floats, for code that Highway compiles once for each instruction set and chooses
// among when the program starts. A source file looks like this:
//
//   #define HWY_TARGET_INCLUDE "kernels/cpu/THIS_FILE.cpp"
//   #include "kernels/cpu/lanes.inc"
//
//   HWY_BEFORE_NAMESPACE();
//   namespace caffe::kernels::cpu::HWY_NAMESPACE { Tensor Name(const Context&, ...) {...} }
//   HWY_AFTER_NAMESPACE();
//
//   DOPPIO_VECTOR_KERNEL(Name)

// Beside the baseline, x86 gets AVX2 and AVX-512. Arm gets plain NEON, as SVE's vectors have no
// size and a struct cannot hold one. Highway's better targets have the lower bits, so each
// difference here is a range of targets.
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3 | (HWY_NEON - HWY_SVE2_128))

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/portable.hpp"
#include "kernels/cpu/instruction_set.hpp"
#include "kernels/cpu/storage.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/rounding.hpp"

// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

// After the last target's code, these put the best version of `name` behind the kernel of that
// name, or behind a function pointer that a header of this folder declares.
#undef DOPPIO_BEST_VERSION
#if HWY_ONCE
#define DOPPIO_BEST_VERSION(name, use)                        \
  namespace caffe::kernels::cpu {                             \
  HWY_EXPORT(name);                                           \
  use((ChooseInstructionSet(), &HWY_DYNAMIC_DISPATCH(name))); \
  }
#else
#define DOPPIO_BEST_VERSION(name, use)
#endif
#define DOPPIO_VECTOR_KERNEL(name) \
  DOPPIO_BEST_VERSION(name, const bool k##name##IsTuned = kernels::name.Implement<Backend::kCpu>)
#define DOPPIO_VECTOR_FUNCTION(name) DOPPIO_BEST_VERSION(name, decltype(name) name)

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename V>
class ToBfloat16;

// Up to kMost floats, with the operators of one.
template <size_t kMost>
struct Floats {
  using Tag = hn::CappedTag<float, kMost>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE Floats Load(const float* from) { return Floats(hn::LoadU(Tag(), from)); }
  static HWY_INLINE Floats Load(const BFloat16* from) {
    const auto halves =
        hn::LoadU(hn::Rebind<uint16_t, Tag>(), reinterpret_cast<const uint16_t*>(from));
    return Floats(
        hn::BitCast(Tag(), hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Tag>(), halves))));
  }
  // Carries an integer's bits through Select and Store.
  static HWY_INLINE Floats Bits(int32_t value) {
    return Floats(hn::BitCast(Tag(), hn::Set(hn::RebindToSigned<Tag>(), value)));
  }

  Floats() = default;  // As for a float, `Floats()` and `= {}` give zeros.
  HWY_INLINE explicit Floats(float value) : raw(hn::Set(Tag(), value)) {}
  HWY_INLINE explicit Floats(hn::Vec<Tag> lanes) : raw(lanes) {}

  HWY_INLINE void Store(float* to) const { hn::StoreU(raw, Tag(), to); }
  HWY_INLINE void Store(BFloat16* to) const {
    ToBfloat16<Floats>().Store(*this, reinterpret_cast<uint16_t*>(to));
  }
  HWY_INLINE float Sum() const { return hn::GetLane(hn::SumOfLanes(Tag(), raw)); }

  HWY_INLINE Floats operator+(Floats other) const { return Floats(hn::Add(raw, other.raw)); }
  HWY_INLINE Floats operator-(Floats other) const { return Floats(hn::Sub(raw, other.raw)); }
  HWY_INLINE Floats operator*(Floats other) const { return Floats(hn::Mul(raw, other.raw)); }
  HWY_INLINE Floats operator/(Floats other) const { return Floats(hn::Div(raw, other.raw)); }
  HWY_INLINE auto operator<(Floats other) const { return hn::Lt(raw, other.raw); }
  HWY_INLINE auto operator>(Floats other) const { return hn::Gt(raw, other.raw); }
  HWY_INLINE auto operator==(Floats other) const { return hn::Eq(raw, other.raw); }

  hn::Vec<Tag> raw;
};

// As many as the instruction set holds.
using Wide = Floats<16>;

// The part of a product whose sums are in registers: 12 of them in AVX2, 16 in AVX-512, 24 on Arm.
constexpr int64_t kTileRows = Wide::kLanes == 16 ? 8 : 6;
constexpr int64_t kPanelVectors = Wide::kLanes >= 8 ? 2 : 4;
constexpr int64_t kPanelWidth = kPanelVectors * Wide::kLanes;

// Calls body(i) for each i below kCount, with no loop. Where GCC has removed a loop that a pragma
// unrolled, it unrolls the one around it too, and then spills vectors.
template <typename Body, size_t... kIndex>
HWY_INLINE void Unrolled(const Body& body, std::index_sequence<kIndex...> /*each*/) {
  (body(kIndex), ...);
}
template <size_t kCount, typename Body>
HWY_INLINE void Unrolled(const Body& body) {
  Unrolled(body, std::make_index_sequence<kCount>());
}

// Covers [0, count) with calls of body(zero, start), where `zero` is a Floats whose type says how
// many elements that call takes: the widest first, then narrower ones for what is left.
template <typename Body>
HWY_INLINE void ForLanes(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + Wide::kLanes <= count; i += Wide::kLanes) {
    body(Wide(), i);
  }
  for (; i + Floats<4>::kLanes <= count; i += Floats<4>::kLanes) {
    body(Floats<4>(), i);
  }
  for (; i < count; ++i) {
    body(Floats<1>(), i);
  }
}

// ForLanes for a body that may see an element twice: the last vector overlaps the one before.
template <size_t kLanes = Wide::kLanes, typename Body>
HWY_INLINE void ForOverlappingLanes(int64_t count, const Body& body) {
  using V = Floats<kLanes>;
  if (count >= V::kLanes) {
    for (int64_t i = 0; i < count; i += V::kLanes) {
      body(V(), std::min(i, count - V::kLanes));
    }
  } else if constexpr (kLanes > 1) {
    ForOverlappingLanes<(kLanes > 4 ? kLanes / 2 : 1)>(count, body);
  }
}

// Like ForLanes, but first takes kVectors wide vectors at a time, for bodies that need several
// sums in flight. Calls body(zeros, start) with an array of them.
template <int kVectors, typename Body>
HWY_INLINE void ForLaneGroups(int64_t count, const Body& body) {
  int64_t done = 0;
  for (; done + kVectors * Wide::kLanes <= count; done += kVectors * Wide::kLanes) {
    body(std::array<Wide, kVectors>(), done);
  }
  ForLanes(count - done, [&](auto zero, int64_t i) HWY_ATTR { body(std::array{zero}, done + i); });
}

template <typename Mask, size_t N>
HWY_INLINE Floats<N> Select(Mask condition, Floats<N> yes, Floats<N> no) {
  return Floats<N>(hn::IfThenElse(condition, yes.raw, no.raw));
}

// The larger of the two; `x` if they are equal or either is NaN.
template <size_t N>
HWY_INLINE Floats<N> AtLeast(Floats<N> x, Floats<N> floor) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return Floats<N>(hn::Max(floor.raw, x.raw));  // x86's does just that.
#else
  return Select(x < floor, floor, x);
#endif
}

// The same for the smaller.
template <size_t N>
HWY_INLINE Floats<N> AtMost(Floats<N> x, Floats<N> ceiling) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return Floats<N>(hn::Min(ceiling.raw, x.raw));
#else
  return Select(x > ceiling, ceiling, x);
#endif
}

// a * b + c, rounded the same way wherever it is written.
template <size_t N>
HWY_INLINE Floats<N> MulAdd(Floats<N> a, Floats<N> b, Floats<N> c) {
  return Floats<N>(hn::MulAdd(a.raw, b.raw, c.raw));
}

template <size_t N>
HWY_INLINE Floats<N> Sqrt(Floats<N> x) {
  return Floats<N>(hn::Sqrt(x.raw));
}

// To the nearest whole number, and to the even one on a tie.
template <size_t N>
HWY_INLINE Floats<N> Round(Floats<N> x) {
  return Floats<N>(hn::Round(x.raw));
}

// Highway's functions hold only inside their domains. These give infinities and NaN as <cmath>
// does, so that a net that diverges shows it.

template <size_t N>
HWY_INLINE Floats<N> Exp(Floats<N> x) {
#if HWY_TARGET == HWY_AVX3
  // One instruction multiplies by any power of two, which halves the steps. It is within 2e-7.
  using F = Floats<N>;
  const F bounded = AtMost(AtLeast(x, F(-110.0F)), F(100.0F));
  const F power(hn::Round((bounded * F(1.44269504F)).raw));
  const F rest = MulAdd(power, F(2.12194440e-4F), MulAdd(power, F(-0.693359375F), bounded));
  F series(1.0F / 5040);
  for (const float coefficient : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = MulAdd(series, rest, F(coefficient));
  }
  asm("vscalefps %1, %0, %0" : "+v"(series.raw.raw) : "v"(power.raw.raw));
  return series;
#else
  const Floats<N> limit(100);
  const Floats<N> inside(hn::Exp(typename Floats<N>::Tag(), x.raw));
  return Select(x < limit, inside, x * Floats<N>(INFINITY));
#endif
}

template <size_t N>
HWY_INLINE Floats<N> Log(Floats<N> x) {
  const Floats<N> zero(0.0F);
  const Floats<N> inside(hn::Log(typename Floats<N>::Tag(), x.raw));
  const Floats<N> outside = Select(x == zero, Floats<N>(-INFINITY), Floats<N>(NAN));
  return Select(x > zero, Select(x < Floats<N>(INFINITY), inside, x), outside);
}

template <size_t N>
HWY_INLINE Floats<N> Tanh(Floats<N> x) {
  const Floats<N> inside(hn::Tanh(typename Floats<N>::Tag(), x.raw));
  return Select(hn::IsNaN(x.raw), x, inside);
}

// A lane's result does not depend on its neighbours, which change with the layout and the threads.
template <size_t N>
HWY_INLINE Floats<N> Pow(Floats<N> x, double exponent) {
  const Floats<N> of_positive = Exp(Floats<N>(exponent) * Log(x));
  if (hn::AllTrue(typename Floats<N>::Tag(), x > Floats<N>())) {
    return of_positive;
  }
  float lanes[Floats<N>::kLanes];
  x.Store(lanes);
  for (float& lane : lanes) {
    lane = lane > 0 ? lane : std::pow(lane, static_cast<float>(exponent));
  }
  return Select(x > Floats<N>(), of_positive, Floats<N>::Load(lanes));
}

// Formula 7.1.28 of Abramowitz and Stegun, which needs no exponential. In float it is within 5e-7.
template <size_t N>
HWY_INLINE Floats<N> Erf(Floats<N> x) {
  using F = Floats<N>;
  const F size(hn::Abs(x.raw));
  F series = MulAdd(F(0.0000430638F), size, F(0.0002765672F));
  for (const float coefficient : {0.0001520143F, 0.0092705272F, 0.0422820123F, 0.0705230784F}) {
    series = MulAdd(series, size, F(coefficient));
  }
  // (1 + excess)^16, less 1: without the 1, a small excess keeps its digits.
  F excess = series * size;
  for (int squarings = 0; squarings < 4; ++squarings) {
    excess = MulAdd(excess, excess, excess + excess);
  }
  return F(hn::CopySign((F(1.0F) - F(1.0F) / (F(1.0F) + excess)).raw, x.raw));
}

#include "kernels/cpu/narrow.inc"
#include "kernels/functors.inc"
// After the functor that it specialises.
#include "kernels/cpu/sigmoid.inc"

}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
