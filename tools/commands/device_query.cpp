#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <hwy/targets.h>
#include <unistd.h>

#include "base/device.hpp"
#include "base/error.hpp"
#include "base/processor.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "framework/caffe.hpp"
#include "kernels/arithmetic.hpp"
#include "tools/command.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/terminal/table.hpp"

namespace caffe {
namespace {

// The best first.
std::vector<std::string> InstructionSets() {
  std::vector<std::string> names;
  for (int64_t left = hwy::SupportedTargets() & ~(HWY_SCALAR | HWY_EMU128); left != 0;
       left &= left - 1) {
    std::string name = hwy::TargetName(left & -left);
    if (name.rfind("AVX3", 0) == 0) {  // Highway's name for it.
      name.replace(0, 4, "AVX-512");
    }
    names.push_back(name);
  }
  return names;
}

std::string DescribeGpu(int index) {
  try {
    return Device::Open(index).Description();
  } catch (const Error& error) {
    return fmt::format("none, as {}", error.what());
  }
}

void RunDeviceQuery(const Operands&) {
  ApplyRunFlags(/*on_several_gpus=*/true);
  Table table("<<");
  table.Add({"Processor:", ProcessorName()});
  table.Add({"Instruction sets:", fmt::format("{}", fmt::join(InstructionSets(), ", "))});
  const bool has_bfloat16 = kernels::MultipliesBfloat16(Caffe::context(ElementType::kFloat32));
  table.Add({"bfloat16 products:", has_bfloat16 ? "yes" : "no"});
  table.Add({"Usable cores:", std::to_string(UsableCores())});
  table.Add({"Threads:", std::to_string(ThreadCount())});
  table.Add({"Memory:", ByteSize(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))});
  // Where there is none, opening the first says why.
  for (int index = 0; index < std::max(Device::Count(), 1); ++index) {
    table.Add({Device::Count() > 0 ? fmt::format("GPU {}:", index) : "GPUs:", DescribeGpu(index)});
  }
  fmt::print("{}", table.ToString());
}

const CommandRegistration kDeviceQueryCommand({
    "device_query",
    "Show the processor, its instruction sets and threads, and the GPUs",
    "",
    {"threads", "gpu"},
    "",
    RunDeviceQuery,
});

}  // namespace
}  // namespace caffe
