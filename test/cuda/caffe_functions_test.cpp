// Each caffe_gpu_* function against its namesake for the CPU.
#include <functional>
#include <map>

#include "compat/im2col.hpp"
#include "compat/math_functions.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

constexpr int kCount = 36;

// From two operands, of which the first is positive, to a result that starts with values too.
using Routine = std::function<void(const float* a, const float* b, float* y)>;

#define BOTH(cpu, gpu, ...)                                                  \
  {                                                                          \
#gpu, {                                                                  \
      [](const float* a, const float* b, float* y) { cpu(__VA_ARGS__); },    \
          [](const float* a, const float* b, float* y) { gpu(__VA_ARGS__); } \
    }                                                                        \
  }

const std::multimap<std::string, std::pair<Routine, Routine>> kRoutines = {
    BOTH(caffe_cpu_gemm, caffe_gpu_gemm, CblasTrans, CblasNoTrans, 2, 3, 4, 2.0F, a, b, 0.5F, y),
    BOTH(caffe_cpu_gemm, caffe_gpu_gemm, CblasNoTrans, CblasTrans, 2, 3, 4, 1.0F, a, b, 0.0F, y),
    BOTH(caffe_cpu_gemv, caffe_gpu_gemv, CblasTrans, 2, 3, 2.0F, a, b, 1.0F, y),
    BOTH(caffe_cpu_gemv, caffe_gpu_gemv, CblasNoTrans, 2, 3, 2.0F, a, b, 0.0F, y),
    BOTH(caffe_axpy, caffe_gpu_axpy, kCount, 3.0F, b, y),
    BOTH(caffe_cpu_axpby, caffe_gpu_axpby, kCount, 3.0F, b, -2.0F, y),
    BOTH(caffe_cpu_scale, caffe_gpu_scale, kCount, 3.0F, b, y),
    BOTH(caffe_scal, caffe_gpu_scal, kCount, 3.0F, y),
    BOTH(caffe_add_scalar, caffe_gpu_add_scalar, kCount, 3.0F, y),
    BOTH(caffe_set, caffe_gpu_set, 5, 3.0F, y),
    BOTH(caffe_copy, caffe_copy, 5, a, y),
    BOTH(caffe_add, caffe_gpu_add, kCount, a, b, y),
    BOTH(caffe_sub, caffe_gpu_sub, kCount, a, b, y),
    BOTH(caffe_mul, caffe_gpu_mul, kCount, y, b, y),
    BOTH(caffe_div, caffe_gpu_div, kCount, b, a, y),
    BOTH(caffe_powx, caffe_gpu_powx, kCount, a, 1.5F, y),
    BOTH(caffe_sqrt, caffe_gpu_sqrt, kCount, a, y),
    BOTH(caffe_exp, caffe_gpu_exp, kCount, b, y),
    BOTH(caffe_log, caffe_gpu_log, kCount, a, y),
    BOTH(caffe_cpu_fabs, caffe_gpu_fabs, kCount, b, y),
    BOTH(caffe_cpu_sign, caffe_gpu_sign, kCount, b, y),
    BOTH(caffe_cpu_sgnbit, caffe_gpu_sgnbit, kCount, b, y),
    BOTH(im2col_cpu, im2col_gpu, b, 2, 3, 3, 2, 2, 0, 0, 1, 1, 1, 1, y),
    BOTH(col2im_cpu, col2im_gpu, b, 2, 3, 3, 2, 2, 0, 0, 1, 1, 1, 1, y),
};

class GpuFunctions : public testing::Test {
 protected:
  void SetUp() override {
    a_.set_data(RandomTensor({kCount}, &random_, 0.5, 2));
    b_.set_data(RandomTensor({kCount}, &random_));
  }

  Random random_{1};
  Blob<float> a_{vector<int>{kCount}};
  Blob<float> b_{vector<int>{kCount}};
};

TEST_F(GpuFunctions, GiveWhatTheCpusDo) {
  for (const auto& [name, routines] : kRoutines) {
    Blob<float> want({kCount});
    Blob<float> got({kCount});
    want.set_data(RandomTensor({kCount}, &random_));
    got.CopyFrom(want);
    routines.first(a_.cpu_data(), b_.cpu_data(), want.mutable_cpu_data());
    routines.second(a_.gpu_data(), b_.gpu_data(), got.mutable_gpu_data());
    EXPECT_TRUE(Agree(got.data_tensor(), want.data_tensor(), 1e-5)) << name;
  }
  float result = 0;
  caffe_gpu_dot(kCount, a_.gpu_data(), b_.gpu_data(), &result);
  EXPECT_NEAR(result, caffe_cpu_dot(kCount, a_.cpu_data(), b_.cpu_data()), 1e-5);
  caffe_gpu_asum(kCount, b_.gpu_data(), &result);
  EXPECT_NEAR(result, b_.asum_data(), 1e-5);
}

TEST_F(GpuFunctions, DrawFromTheirDistributions) {
  Caffe::set_random_seed(1);
  Blob<float> draws({10000});
  caffe_gpu_rng_gaussian(draws.count(), 0.0F, 2.0F, draws.mutable_gpu_data());
  EXPECT_NEAR(draws.sumsq_data() / draws.count(), 4, 0.2);
  caffe_gpu_rng_uniform(draws.count(), 1.0F, 3.0F, draws.mutable_gpu_data());
  EXPECT_NEAR(draws.asum_data() / draws.count(), 2, 0.03);
}

}  // namespace
}  // namespace caffe
