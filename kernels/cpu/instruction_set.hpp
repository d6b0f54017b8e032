#pragma once

namespace caffe::kernels::cpu {

// Settles which version of the vector kernels runs: the best that the processor has.
void ChooseInstructionSet();

}  // namespace caffe::kernels::cpu
