#pragma once

namespace caffe::kernels::cpu {

// Settles which version of the vector kernels runs: the best that the processor has, or a lesser
// one if the environment has DOPPIO_ISA=avx2 or DOPPIO_ISA=baseline.
void ChooseInstructionSet();

// Whether it multiplies bfloat16 pairs (AVX512_BF16) in one instruction.
bool HasBfloat16Products();
// The same for four bytes (AVX512_VNNI, or Arm's dot product).
bool HasByteProducts();

}  // namespace caffe::kernels::cpu
