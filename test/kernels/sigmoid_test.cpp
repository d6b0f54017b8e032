#include <cmath>

#include "kernels/elementwise.hpp"
#include "test/matchers.hpp"

namespace caffe::kernels {
namespace {

std::vector<float> TunedSigmoid(const std::vector<float>& x) {
  return Map({Backend::kCpu, HeapAllocator()}, Elementwise(Elementwise::kSigmoid),
             Tensor::FromVector({static_cast<int64_t>(x.size())}, x))
      .ToVector<float>();
}

TEST(TunedSigmoid, IsAccurateOverItsWholeRange) {
  std::vector<float> x;
  for (int step = -85000; step <= 85000; ++step) {
    x.push_back(static_cast<float>(step) / 1000);
  }
  const std::vector<float> y = TunedSigmoid(x);
  for (size_t i = 0; i < x.size(); ++i) {
    const double exact = 1 / (1 + std::exp(-double{x[i]}));
    ASSERT_NEAR(y[i], exact, std::min(2e-7, 6e-6 * exact)) << "at " << x[i];
  }
}

TEST(TunedSigmoid, SaturatesAndKeepsNan) {
  EXPECT_THAT(TunedSigmoid({-INFINITY, -1e30F, 0, 1e30F, INFINITY, NAN}),
              testing::ElementsAre(0, 0, 0.5, 1, 1, testing::IsNan()));
}

}  // namespace
}  // namespace caffe::kernels
