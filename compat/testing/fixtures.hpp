// The bases of typed GoogleTest suites, for tests written for Caffe.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include <gtest/gtest.h>

#include "compat/macros.hpp"
#include "framework/caffe.hpp"

// Where such tests look for their files, unless the build says otherwise.
#ifndef ABS_TEST_DATA_DIR
#define ABS_TEST_DATA_DIR "src/caffe/test/test_data"
#endif
#ifndef EXAMPLES_SOURCE_DIR
#define EXAMPLES_SOURCE_DIR "examples/"
#endif
#ifndef CMAKE_SOURCE_DIR
#define CMAKE_SOURCE_DIR "src/"
#endif
#ifndef CMAKE_EXT
#define CMAKE_EXT ""
#endif
#ifndef CUDA_TEST_DEVICE
#define CUDA_TEST_DEVICE (-1)
#endif

using std::cout;  // NOLINT(google-global-names-in-headers, misc-unused-using-decls)
using std::endl;  // NOLINT(google-global-names-in-headers, misc-unused-using-decls)

namespace caffe {

template <typename Number>
struct CPUDevice {
  using Dtype = Number;
  static const Caffe::Brew device = Caffe::CPU;  // NOLINT(readability-identifier-naming)
};

template <typename Number>
const Caffe::Brew CPUDevice<Number>::device;

template <typename Number>
struct GPUDevice {
  using Dtype = Number;
  static const Caffe::Brew device = Caffe::GPU;  // NOLINT(readability-identifier-naming)
};

template <typename Number>
const Caffe::Brew GPUDevice<Number>::device;

// Each test runs in the mode of `Device`.
template <typename Device>
class MultiDeviceTest : public ::testing::Test {
 public:
  using Dtype = typename Device::Dtype;

 protected:
  MultiDeviceTest() { Caffe::set_mode(Device::device); }

  void SetUp() override {
    if (Device::device == Caffe::GPU && Caffe::FindDevice() < 0) {
      GTEST_SKIP() << "There is no GPU.";
    }
  }
};

template <typename Dtype>
class CPUDeviceTest : public MultiDeviceTest<CPUDevice<Dtype>> {};

template <typename Dtype>
class GPUDeviceTest : public MultiDeviceTest<GPUDevice<Dtype>> {};

using TestDtypes = ::testing::Types<float, double>;
#ifdef CPU_ONLY
using TestDtypesAndDevices = ::testing::Types<CPUDevice<float>, CPUDevice<double>>;
#else
using TestDtypesAndDevices =
    ::testing::Types<CPUDevice<float>, CPUDevice<double>, GPUDevice<float>, GPUDevice<double>>;
#endif

}  // namespace caffe
