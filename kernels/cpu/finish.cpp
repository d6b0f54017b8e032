#include "kernels/cpu/finish.hpp"

#include "kernels/cpu/element_runs.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/finish.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

struct Bounds {
  float floor = -INFINITY;
  float ceiling = INFINITY;
};

template <typename V>
struct ToNothing {
  using Element = char;

  explicit ToNothing(const Rounding& /*rounding*/) {}
  void Store(V /*x*/, Element* /*to*/) const {}
};

// Addend is void for none.
template <typename Addend>
const Addend* AddendOf(const Finish& finish) {
  if constexpr (std::is_same_v<Addend, BFloat16>) {
    return finish.narrow_addend;
  } else {
    return finish.addend;
  }
}

// Calls body(an array of vectors, the first of their columns), for several vectors at a time. The
// last may overlap the one before.
template <typename Body>
HWY_INLINE void ForVectorsOfRow(int64_t columns, const Body& body) {
  int64_t c = 0;
  if constexpr (Wide::kLanes == 16) {
    for (; c + 4 * Wide::kLanes <= columns; c += 4 * Wide::kLanes) {
      body(std::array<Wide, 4>(), c);
    }
  }
  for (; c + 2 * Wide::kLanes <= columns; c += 2 * Wide::kLanes) {
    body(std::array<Wide, 2>(), c);
  }
  c = c < columns ? std::max<int64_t>(std::min(c, columns - Wide::kLanes), 0) : c;
  ForOverlappingLanes(columns - c,
                      [&](auto zero, int64_t i) HWY_ATTR { body(std::array{zero}, c + i); });
}

// With bounds in place of the activation. The floats go to `float_offsets`.
template <template <typename> typename Narrow, bool kFloats, typename Addend>
HWY_NOINLINE void StoreBounded(const Finish& finish, Bounds bounds, const Sums& sums,
                               const int64_t* float_offsets) {
  ForVectorsOfRow(sums.columns, [&](auto scale, int64_t c) HWY_ATTR {
    using V = typename decltype(scale)::value_type;
    // A store of bytes might change anything but a local.
    const auto [data, pitch, rows, columns, offsets] = sums;
    [[maybe_unused]] float* const floats = finish.floats;
    [[maybe_unused]] const Addend* const addend = AddendOf<Addend>(finish);
    auto* const narrow = static_cast<typename Narrow<V>::Element*>(finish.narrow);
    auto shift = scale;
#pragma GCC unroll 4
    for (size_t v = 0; v < scale.size(); ++v) {
      scale[v] = finish.scale != nullptr ? V::Load(finish.scale + c + v * V::kLanes) : V(1.0F);
      shift[v] = finish.shift != nullptr ? V::Load(finish.shift + c + v * V::kLanes) : V();
    }
    const V floor(bounds.floor);
    const V ceiling(bounds.ceiling);
    const Narrow<V> rounding(finish.rounding);
    for (int64_t row = 0; row < rows; ++row) {
      [[maybe_unused]] const int64_t at = offsets[row] + c;
      [[maybe_unused]] const int64_t float_at = float_offsets[row] + c;
#pragma GCC unroll 4
      for (size_t v = 0; v < scale.size(); ++v) {
        const int64_t lane = v * V::kLanes;
        V value = MulAdd(V::Load(data + row * pitch + c + lane), scale[v], shift[v]);
        if constexpr (!std::is_void_v<Addend>) {
          value = value + V::Load(addend + at + lane);
        }
        value = AtMost(AtLeast(value, floor), ceiling);
        if constexpr (kFloats) {
          value.Store(floats + float_at + lane);
        }
        if constexpr (!std::is_same_v<Narrow<V>, ToNothing<V>>) {
          rounding.Store(value, narrow + at + lane);
        }
      }
    }
  });
}

template <template <typename> typename Narrow, bool kFloats>
HWY_INLINE auto StoreFunction(const Finish& finish) {
  return finish.addend != nullptr          ? &StoreBounded<Narrow, kFloats, float>
         : finish.narrow_addend != nullptr ? &StoreBounded<Narrow, kFloats, BFloat16>
                                           : &StoreBounded<Narrow, kFloats, void>;
}

HWY_INLINE auto StoreFunction(const Finish& finish) {
  if (finish.narrow == nullptr) {
    return StoreFunction<ToNothing, true>(finish);
  }
  if (finish.rounding.type == ElementType::kUint8) {
    return finish.floats != nullptr ? StoreFunction<ToBytes, true>(finish)
                                    : StoreFunction<ToBytes, false>(finish);
  }
  return finish.floats != nullptr ? StoreFunction<ToBfloat16, true>(finish)
                                  : StoreFunction<ToBfloat16, false>(finish);
}

// For a vector of columns at least. Beside such an activation, branches cost little.
template <typename Functor>
HWY_NOINLINE void StoreActivated(const Finish& any_finish, Functor f, const Sums& any_sums) {
  const Finish finish = any_finish;
  const Sums sums = any_sums;
  const ToBytes<Wide> to_bytes(finish.rounding);
  const bool in_bytes = finish.rounding.type == ElementType::kUint8;
  for (int64_t i = 0; i < sums.columns; i += Wide::kLanes) {
    const int64_t c = std::min(i, sums.columns - Wide::kLanes);
    const Wide scale = finish.scale != nullptr ? Wide::Load(finish.scale + c) : Wide(1.0F);
    const Wide shift = finish.shift != nullptr ? Wide::Load(finish.shift + c) : Wide();
    for (int64_t row = 0; row < sums.rows; ++row) {
      const int64_t at = sums.offsets[row] + c;
      Wide value = MulAdd(Wide::Load(sums.data + row * sums.pitch + c), scale, shift);
      if (finish.addend != nullptr) {
        value = value + Wide::Load(finish.addend + at);
      } else if (finish.narrow_addend != nullptr) {
        value = value + Wide::Load(finish.narrow_addend + at);
      }
      value = f.Value(value);
      if (finish.floats != nullptr) {
        value.Store(finish.floats + at);
      }
      if (finish.narrow != nullptr) {
        in_bytes ? to_bytes.Store(value, static_cast<uint8_t*>(finish.narrow) + at)
                 : value.Store(static_cast<BFloat16*>(finish.narrow) + at);
      }
    }
  }
}

// With fewer, the activation takes a pass of its own, over a copy that has no gaps.
HWY_NOINLINE void StoreFewColumns(const Finish& finish, const Sums& sums) {
  alignas(64) float values[kMostSums];
  int64_t rows[kMostSums];
  for (int64_t row = 0; row < sums.rows; ++row) {
    rows[row] = row * sums.columns;
  }
  const Finish before = {
      values, nullptr, {}, finish.scale, finish.shift, finish.addend, finish.narrow_addend};
  StoreFunction(before)(before, {}, sums, rows);
  cpu::ApplyStep({ChainStep::kMap, finish.activation}, values, values, values,
                 sums.rows * sums.columns);
  const Finish after = {finish.floats, finish.narrow, finish.rounding};
  StoreFunction(after)(after, {}, {values, sums.columns, sums.rows, sums.columns, sums.offsets},
                       sums.offsets);
}

void FinishSums(const Finish& finish, const Sums& sums) {
  const Elementwise& f = finish.activation;
  Bounds bounds;
  if (f.kind == Elementwise::kRelu && f.a == 0) {
    bounds.floor = 0;
  } else if (f.kind == Elementwise::kClip && f.a <= f.b) {
    bounds = {static_cast<float>(f.a), static_cast<float>(f.b)};
  } else if (f.kind != Elementwise::kIdentity) {
    sums.columns < Wide::kLanes
        ? StoreFewColumns(finish, sums)
        : VisitFunctor<Wide>(
              f, [&](const auto& functor) HWY_ATTR { StoreActivated(finish, functor, sums); });
    return;
  }
  StoreFunction(finish)(finish, bounds, sums, sums.offsets);
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(FinishSums)
