// What the system says of the processor.
#pragma once

#include <string>

namespace caffe {

// Such as "AMD EPYC 7763 64-Core Processor".
std::string ProcessorName();

// The cores in the affinity mask, or fewer where a container's CPU quota pays for fewer.
int UsableCores();

}  // namespace caffe
