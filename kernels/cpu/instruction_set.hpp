#pragma once

namespace caffe::kernels::cpu {

// Settles which version of the vector kernels runs: the best that the processor has, or a lesser
// one if the environment has DOPPIO_ISA=avx2 or DOPPIO_ISA=baseline.
void ChooseInstructionSet();

}  // namespace caffe::kernels::cpu
