// With TEST_ON_GPU in the environment, every test of a program starts in GPU mode: on the real GPU
// in a CUDA build, and on a simulated one in any other. Where there is none, each is skipped.
#include <cstdlib>

#include <gtest/gtest.h>

#include "base/device.hpp"
#include "framework/caffe.hpp"
#include "test/cuda/simulated_gpu.hpp"

namespace caffe {
namespace {

class GpuMode : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override {
#ifdef DOPPIO_SIMULATE_GPU
    SimulatedGpus::Install();
#endif
  }

  void OnTestStart(const testing::TestInfo& /*test*/) override {
    if (Device::Count() == 0) {
      GTEST_SKIP() << "There is no GPU.";
    }
    Caffe::SetDevice(0);
    Caffe::set_mode(Caffe::GPU);
  }
};

const bool kGpuModeIsOffered = [] {
  if (std::getenv("TEST_ON_GPU") != nullptr) {
    testing::UnitTest::GetInstance()->listeners().Append(new GpuMode());
  }
  return true;
}();

}  // namespace
}  // namespace caffe
