#include "kernels/cpu/instruction_set.hpp"

#include <string>

#include <hwy/targets.h>

#include "base/processor.hpp"

namespace caffe::kernels::cpu {
namespace {

int64_t AllowedTargets() {
  static const int64_t kTargets = [] {
    const std::string limit = InstructionSetLimit();
    const int64_t avx512 = HWY_AVX3 | HWY_AVX3_DL;
    const int64_t unwanted = limit == "baseline" ? avx512 | HWY_AVX2 : limit == "avx2" ? avx512 : 0;
    const int64_t targets = hwy::SupportedTargets() & ~unwanted;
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
#else
bool HasBfloat16Products() { return false; }

bool HasByteProducts() { return false; }
#endif

}  // namespace caffe::kernels::cpu
