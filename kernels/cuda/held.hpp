// Values of float32 may be held in bfloat16. A kernel finds out which as it runs, so one kernel
// serves every mixture of the two, and no operand is cast beforehand.
#pragma once

#include <type_traits>

#include "kernels/cuda/stored.hpp"

namespace caffe::kernels::cuda {

inline bool IsHeldNarrow(const Tensor& x) {
  return x.defined() && x.type() == ElementType::kBFloat16;
}

// The type of the values that x holds.
inline ElementType ValueTypeOf(const Tensor& x) {
  return IsHeldNarrow(x) ? ElementType::kFloat32 : x.type();
}

// The width of 16 bytes of bfloat16. Packs of this width are always narrow.
constexpr int kNarrowWidth = 8;

// The values of T in a tensor, as packs from its first element on.
template <typename T, int kWidth>
class Held {
 public:
  using V = Pack<T, kWidth>;
  // A pack as it lies in memory. A thread that fetches several before it opens one waits only once.
  using Fetched = Pack<uint32_t, kWidth == kNarrowWidth ? 4 : sizeof(V) / sizeof(uint32_t)>;

  Held() = default;
  Held(const Context& context, const Tensor& x)
      : narrow_(kWidth == kNarrowWidth || IsHeldNarrow(x)) {
    first_ =
        narrow() ? static_cast<void*>(Elements<BFloat16>(context, x)) : Elements<T>(context, x);
  }

  DOPPIO_PORTABLE bool defined() const { return first_ != nullptr; }

  DOPPIO_PORTABLE Fetched Fetch(int64_t pack) const {
    if (!narrow() || kWidth == kNarrowWidth) {
      return Read<Fetched>(pack);
    }
    Fetched words = {};
    if constexpr (kWidth == 1) {
      words[0] = Read<uint16_t>(pack);
    } else {
      const auto pairs = Read<Pack<uint32_t, kWidth / 2>>(pack);
      memcpy(&words, &pairs, sizeof(pairs));
    }
    return words;
  }

  DOPPIO_PORTABLE V Open(const Fetched& words) const {
    V values;
    if (narrow()) {
      for (int lane = 0; lane < kWidth; ++lane) {
        const uint32_t bits = lane % 2 == 0 ? words[lane / 2] << 16 : words[lane / 2] & 0xFFFF0000;
        memcpy(&values[lane], &bits, sizeof(bits));
      }
    } else if constexpr (kWidth != kNarrowWidth) {
      memcpy(&values, &words, sizeof(values));
    }
    return values;
  }

  DOPPIO_PORTABLE V Load(int64_t pack) const { return Open(Fetch(pack)); }

  DOPPIO_PORTABLE void Store(int64_t pack, const V& values) const {
    if constexpr (std::is_same_v<T, float>) {
      if (narrow()) {
        static_cast<Pack<BFloat16, kWidth>*>(first_)[pack] = RoundTo<BFloat16, kWidth>(values);
        return;
      }
    }
    static_cast<V*>(first_)[pack] = values;
  }

  // One element, in every lane.
  DOPPIO_PORTABLE V Repeated(int64_t element) const {
    const T value = narrow() ? Widen(Read<BFloat16>(element)) : Read<T>(element);
    V values;
    for (int lane = 0; lane < kWidth; ++lane) {
      values[lane] = value;
    }
    return values;
  }

 private:
  DOPPIO_PORTABLE bool narrow() const {
    return kWidth == kNarrowWidth || (std::is_same_v<T, float> && narrow_);
  }

  template <typename Piece>
  DOPPIO_PORTABLE Piece Read(int64_t index) const {
    return static_cast<const Piece*>(first_)[index];
  }

  void* first_ = nullptr;
  bool narrow_ = false;
};

// Whether the first element of x starts a pack.
inline bool StartsPack(const Tensor& x, int width) {
  return reinterpret_cast<uintptr_t>(x.raw_data()) % (width * SizeOf(x.type())) == 0;
}

// Calls `visit` with the widest packs that runs of `length` elements in each tensor fill, as a
// std::integral_constant. A kernel reads and writes the first tensors through Held, and the
// `others` in their own type. Any may be undefined.
template <typename T, typename Visitor>
void VisitPackWidth(int64_t length, std::initializer_list<const Tensor*> held,
                    std::initializer_list<const Tensor*> others, const Visitor& visit) {
  if constexpr (std::is_same_v<T, float>) {
    const auto fills = [&](int width) {
      const auto starts = [=](const Tensor* x) { return StartsPack(*x, width); };
      return length % width == 0 && std::all_of(held.begin(), held.end(), starts) &&
             std::all_of(others.begin(), others.end(), starts);
    };
    const auto is_narrow = [](const Tensor* x) { return !x->defined() || IsHeldNarrow(*x); };
    if (std::all_of(held.begin(), held.end(), is_narrow) && fills(kNarrowWidth)) {
      return visit(std::integral_constant<int, kNarrowWidth>());
    }
    if (fills(kWidest<T>)) {
      return visit(std::integral_constant<int, kWidest<T>>());
    }
  }
  visit(std::integral_constant<int, 1>());
}

}  // namespace caffe::kernels::cuda
