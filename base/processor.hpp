// Information about the CPU.
#pragma once

#include <string>

namespace caffe {

// Such as "AMD EPYC 7763 64-Core Processor".
std::string ProcessorName();

// The cores in the affinity mask, or fewer where a container's CPU quota allows fewer.
int UsableCores();

// The value of DOPPIO_ISA, which limits the instruction set of the vector kernels; empty if unset.
std::string InstructionSetLimit();
// Throws unless DOPPIO_ISA is empty, "avx2" or "baseline". The kernels are chosen while the program
// loads, when nothing may throw, so this check runs later, before their first use.
void CheckInstructionSetLimit();

}  // namespace caffe
