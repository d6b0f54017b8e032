#include "tools/flags/gpu_flag.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/device.hpp"
#include "base/text.hpp"
#include "framework/caffe.hpp"
#include "tools/command_line.hpp"

DEFINE_string(gpu, "", "Run on this GPU, such as 0; train also takes several, as in 0,1, or all");

namespace caffe {
namespace {

void RequireGpu(int index) {
  try {
    Device::Open(index);
  } catch (const Error& error) {
    throw error.WithAdvice("To run on the CPU, do not ask for a GPU.");
  }
}

}  // namespace

int ParseGpuNumber(const std::string& text) {
  int index = -1;
  const char* const end = text.data() + text.size();
  DOPPIO_REQUIRE(std::from_chars(text.data(), end, index).ptr == end && index >= 0,
                 "GPUs are numbered from 0, so there is none called \"{}\".", text);
  return index;
}

std::vector<int> ChosenGpus() {
  std::vector<int> gpus;
  if (FLAGS_gpu == "all") {
    gpus.resize(std::max(Device::Count(), 1));
    std::iota(gpus.begin(), gpus.end(), 0);
  } else {
    for (const std::string& name : SplitList(FLAGS_gpu)) {
      const int index = ParseGpuNumber(name);
      DOPPIO_REQUIRE(std::count(gpus.begin(), gpus.end(), index) == 0, "--gpu names {} twice.",
                     index);
      gpus.push_back(index);
    }
  }
  std::for_each(gpus.begin(), gpus.end(), RequireGpu);
  return gpus;
}

void UseGpu(int index) {
  RequireGpu(index);
  Caffe::SetDevice(index);
  Caffe::set_mode(Caffe::GPU);
}

}  // namespace caffe
