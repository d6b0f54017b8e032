#include "kernels/cpu/instruction_set.hpp"

#include <hwy/targets.h>

namespace caffe::kernels::cpu {

void ChooseInstructionSet() {
  if (!hwy::GetChosenTarget().IsInitialized()) {
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }
}

}  // namespace caffe::kernels::cpu
