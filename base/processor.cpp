#include "base/processor.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include <omp.h>
#include <sys/utsname.h>

#include "base/check.hpp"

namespace caffe {
namespace {

// The cores that the control group pays for, in either version of the interface.
int QuotaCores() {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::ceil(quota / period)) : INT_MAX;
}

}  // namespace

std::string ProcessorName() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (line.rfind("model name", 0) == 0 && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  utsname system = {};
  return uname(&system) == 0 ? system.machine : "unknown";
}

int UsableCores() { return std::min(omp_get_num_procs(), QuotaCores()); }

std::string InstructionSetLimit() {
  const char* const setting = std::getenv("DOPPIO_ISA");
  return setting != nullptr ? setting : "";
}

void CheckInstructionSetLimit() {
  const std::string limit = InstructionSetLimit();
  DOPPIO_REQUIRE(limit.empty() || limit == "avx2" || limit == "baseline",
                 "DOPPIO_ISA is \"{}\", but must be avx2 or baseline. Unset it to use the best "
                 "instruction set that the processor has.",
                 limit);
}

}  // namespace caffe
