#include "kernels/cpu/instruction_set.hpp"

#include <cstdlib>
#include <string_view>

#include <hwy/targets.h>

namespace caffe::kernels::cpu {

void ChooseInstructionSet() {
  static const bool kChosen = [] {
    const char* const setting = std::getenv("DOPPIO_ISA");
    const std::string_view limit = setting != nullptr ? setting : "";
    const int64_t avx512 = HWY_AVX3 | HWY_AVX3_DL;
    const int64_t unwanted = limit == "baseline" ? avx512 | HWY_AVX2 : limit == "avx2" ? avx512 : 0;
    hwy::GetChosenTarget().Update(hwy::SupportedTargets() & ~unwanted);
    return true;
  }();
  static_cast<void>(kChosen);
}

}  // namespace caffe::kernels::cpu
