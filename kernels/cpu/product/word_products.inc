// One step of a dot product, for each kind of word and each instruction that there is for it:
// Add(a, b, sum) adds the products within each lane's word, and Total(sum) gives the floats.
// Include it in place of lanes.inc.
//
// On x86 the steps are written as instructions. Highway has none for narrow numbers, and GCC, left
// to itself, moves the sums of a tile between registers until it spills some.
#include <sys/auxv.h>

#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {

using WordTag = hn::RebindToSigned<Wide::Tag>;

HWY_INLINE auto BitsOf(Wide words) { return hn::BitCast(WordTag(), words.raw); }
HWY_INLINE Wide FromBits(hn::Vec<WordTag> bits) { return Wide(hn::BitCast(Wide::Tag(), bits)); }

#undef DOPPIO_ACCUMULATE
#define DOPPIO_ACCUMULATE(instruction, a, b, sum) \
  asm volatile(instruction " %2, %1, %0" : "+v"((sum).raw.raw) : "v"((a).raw.raw), "v"((b).raw.raw))

struct FloatProducts {
  static constexpr bool kIsUnrolled = Wide::kLanes > 1;

  static HWY_INLINE Wide Add(Wide a, Wide b, Wide sum) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    DOPPIO_ACCUMULATE("vfmadd231ps", a, b, sum);
    return sum;
#else
    return MulAdd(a, b, sum);
#endif
  }
  static HWY_INLINE Wide Total(Wide sum) { return sum; }
};

// A bfloat16 is the upper half of a float.
struct Bfloat16Products : FloatProducts {
  static constexpr bool kIsUnrolled = false;

  static HWY_INLINE Wide Add(Wide a, Wide b, Wide sum) {
    return MulAdd(First(a), First(b), MulAdd(Second(a), Second(b), sum));
  }
  static HWY_INLINE Wide First(Wide pairs) { return FromBits(hn::ShiftLeft<16>(BitsOf(pairs))); }
  static HWY_INLINE Wide Second(Wide pairs) {
    return FromBits(hn::And(BitsOf(pairs), hn::Set(WordTag(), -65536)));
  }
};

// Exact for any bytes.
struct ByteProducts {
  static constexpr bool kIsUnrolled = false;

  static HWY_INLINE Wide Add(Wide a, Wide b, Wide sum) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    // As 16-bit numbers, the even bytes and then the odd ones: vpmaddubsw would saturate.
    const hn::Repartition<uint16_t, Wide::Tag> unsigned_halves;
    const hn::Repartition<int16_t, Wide::Tag> signed_halves;
    const auto inputs = hn::BitCast(unsigned_halves, a.raw);
    const auto weights = hn::BitCast(signed_halves, b.raw);
    const auto add = [&sum](auto x, auto y) HWY_ATTR {
      Wide term;
      asm volatile("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
                   : "+v"(sum.raw.raw), "=&v"(term.raw.raw)
                   : "v"(x.raw), "vm"(y.raw));
    };
    add(hn::And(inputs, hn::Set(unsigned_halves, 255)),
        hn::ShiftRight<8>(hn::ShiftLeft<8>(weights)));
    add(hn::ShiftRight<8>(inputs), hn::ShiftRight<8>(weights));
    return sum;
#else
    auto total = BitsOf(sum);
    for (int shift = 0; shift < 32; shift += 8) {
      const auto input = hn::And(hn::ShiftRightSame(BitsOf(a), shift), hn::Set(WordTag(), 255));
      const auto weight = hn::ShiftRight<24>(hn::ShiftLeftSame(BitsOf(b), 24 - shift));
      total = hn::Add(total, hn::Mul(input, weight));
    }
    return FromBits(total);
#endif
  }
  static HWY_INLINE Wide Total(Wide sum) { return Wide(hn::ConvertTo(Wide::Tag(), BitsOf(sum))); }
};

// For processors that have AVX512_BF16, and AVX512_VNNI.
#if HWY_TARGET == HWY_AVX3
struct NativeBfloat16Products : Bfloat16Products {
  static constexpr bool kIsUnrolled = true;

  static HWY_INLINE Wide Add(Wide a, Wide b, Wide sum) {
    DOPPIO_ACCUMULATE("vdpbf16ps", a, b, sum);
    return sum;
  }
};
struct NativeByteProducts : ByteProducts {
  static constexpr bool kIsUnrolled = true;

  static HWY_INLINE Wide Add(Wide a, Wide b, Wide sum) {
    DOPPIO_ACCUMULATE("vpdpbusd", a, b, sum);
    return sum;
  }
};
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
using NativeBfloat16Products = Bfloat16Products;

// For processors that have DotProd. The assembler must be told that they are of a later version.
struct NativeByteProducts : ByteProducts {
  // A constant, so that the compiler tests it once for all the sums of a step.
  static inline const bool kHasUsdot = (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0;

  static HWY_INLINE Wide Add(Wide a, Wide b, Wide sum) {
    if (kHasUsdot) {
      asm volatile(".arch armv8.2-a+crypto+i8mm\nusdot %0.4s, %1.16b, %2.16b"
                   : "+w"(sum.raw.raw)
                   : "w"(a.raw.raw), "w"(b.raw.raw));
      return sum;
    }
    // Both of sdot's factors are signed, so this is (a - 128) b, less -128 b. The rows of a tile
    // share the second term.
    const auto signs = hn::BitCast(WordTag(), hn::Set(hn::RebindToUnsigned<WordTag>(), 0x80808080));
    const auto shifted = AddSigned(hn::Xor(BitsOf(a), signs), BitsOf(b), BitsOf(sum));
    return FromBits(hn::Sub(shifted, AddSigned(signs, BitsOf(b), hn::Zero(WordTag()))));
  }
  static HWY_INLINE hn::Vec<WordTag> AddSigned(hn::Vec<WordTag> a, hn::Vec<WordTag> b,
                                               hn::Vec<WordTag> sum) {
    asm(".arch armv8.2-a+crypto+dotprod\nsdot %0.4s, %1.16b, %2.16b"
        : "+w"(sum.raw)
        : "w"(a.raw), "w"(b.raw));
    return sum;
  }
};
#else
using NativeBfloat16Products = Bfloat16Products;
using NativeByteProducts = ByteProducts;
#endif

}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
