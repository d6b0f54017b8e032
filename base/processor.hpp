// What the system says of the processor.
#pragma once

#include <string>

namespace caffe {

// Such as "AMD EPYC 7763 64-Core Processor".
std::string ProcessorName();

// The cores in the affinity mask, or fewer where a container's CPU quota pays for fewer.
int UsableCores();

// DOPPIO_ISA, which holds the vector kernels to a lesser instruction set; empty if it is unset.
std::string InstructionSetLimit();
// Throws unless that is empty, "avx2" or "baseline". The kernels are chosen as the program loads,
// when nothing may throw, so this is called before they are first used.
void CheckInstructionSetLimit();

}  // namespace caffe
