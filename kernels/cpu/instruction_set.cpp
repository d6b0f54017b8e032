#include "kernels/cpu/instruction_set.hpp"

#include <string>

#include <hwy/targets.h>
#include <sys/auxv.h>

#include "base/processor.hpp"

namespace caffe::kernels::cpu {
namespace {

// Highway's better targets have the lower bits. Its later versions have several above AVX3, for
// which the kernels have no tuned code.
constexpr int64_t kAboveAvx512 = HWY_AVX3 - 1;

int64_t AllowedTargets() {
  static const int64_t kTargets = [] {
    const std::string limit = InstructionSetLimit();
    const int64_t unwanted = limit == "baseline" ? HWY_AVX3 | HWY_AVX2
                             : limit == "avx2"   ? HWY_AVX3
                                                 : 0;
    const int64_t targets = hwy::SupportedTargets() & ~(kAboveAvx512 | unwanted);
    hwy::GetChosenTarget().Update(targets);
    return targets;
  }();
  return kTargets;
}

}  // namespace

void ChooseInstructionSet() { AllowedTargets(); }

#if HWY_ARCH_X86
bool HasBfloat16Products() {
  return (AllowedTargets() & HWY_AVX3) != 0 && __builtin_cpu_supports("avx512bf16");
}

bool HasByteProducts() {
  return (AllowedTargets() & HWY_AVX3) != 0 && __builtin_cpu_supports("avx512vnni");
}
#elif HWY_ARCH_ARM_A64
bool HasBfloat16Products() { return false; }

bool HasByteProducts() {
  static const bool kHas =
      InstructionSetLimit() != "baseline" && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  return kHas;
}
#else
bool HasBfloat16Products() { return false; }

bool HasByteProducts() { return false; }
#endif

}  // namespace caffe::kernels::cpu
