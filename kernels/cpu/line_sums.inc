// Sums along neighbours in memory. Include it in place of lanes.inc.
#include <type_traits>

#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {

// The sum of all lanes of term(zero, start), which is called as ForLanes calls its body.
template <typename Term>
HWY_INLINE float LineSum(int64_t length, const Term& term) {
  Wide sums(0.0F);
  float rest = 0;
  ForLanes(length, [&](auto zero, int64_t i) HWY_ATTR {
    if constexpr (std::is_same_v<decltype(zero), Wide>) {
      sums = sums + term(zero, i);
    } else {
      rest += term(zero, i).Sum();
    }
  });
  return sums.Sum() + rest;
}

}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
