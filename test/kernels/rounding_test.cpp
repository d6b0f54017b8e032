// The tuned loops on narrow numbers, against the reference.
#include "kernels/rounding.hpp"

#include <cmath>

#include "kernels/arithmetic.hpp"
#include "kernels/batch_norm.hpp"
#include "kernels/bias_gradient.hpp"
#include "kernels/chain.hpp"
#include "kernels/pooling.hpp"
#include "kernels/sampling.hpp"
#include "test/kernels/poisoned_heap.hpp"
#include "test/kernels/thread_counts.hpp"
#include "test/matchers.hpp"

namespace caffe::kernels {
namespace {

class Roundings : public testing::TestWithParam<Rounding> {
 protected:
  static Tensor Narrowed(const Context& context, const Tensor& x) {
    Tensor narrow = context.Empty(x.shape(), GetParam().type, Layout::kChannelsLast);
    RoundInto(context, x, GetParam(), narrow);
    return narrow;
  }
  static std::vector<float> Meaning(const Tensor& narrow) {
    return Widened(narrow, GetParam()).ToVector<float>();
  }

  const Context tuned_ = {Backend::kCpu, std::make_shared<PoisonedHeap>()};
};

TEST_P(Roundings, TakeTheEvenNumberOnATieAndKeepTheEndsOfTheRange) {
  std::vector<float> values = {0, INFINITY, -INFINITY, NAN, 3e38F, -3e38F, 1e-40F};
  for (int i = -600; i < 600; ++i) {
    values.push_back(static_cast<float>(i) * GetParam().scale / 2);
  }
  const Tensor x = Tensor::FromVector({1, static_cast<int64_t>(values.size())}, values);
  EXPECT_THAT(Meaning(Narrowed(tuned_, x)),
              testing::Pointwise(testing::NanSensitiveFloatNear(0),
                                 Meaning(Narrowed(ReferenceContext(), x))));
}

TEST_P(Roundings, CommuteWithMaxPooling) {
  const PoolingGeometry geometry = {{21, 11, 3, 2, 1}, {18, 9, 2, 2, 0}};
  for (const int64_t channels : {1, 3, 5, 16, 23, 64, 100}) {
    const Tensor x =
        SampleUniform(tuned_, {2, channels, 21, 18}, ElementType::kFloat32, -9, 9, Random(1));
    const Tensor want =
        Narrowed(ReferenceContext(), MaxPool(ReferenceContext(), geometry, x, false).value);
    OnEachThreadCount([&] {
      EXPECT_EQ(Meaning(MaxPool(tuned_, geometry, Narrowed(tuned_, x), false).value), Meaning(want))
          << channels;
    });
  }
}

// Each gives what it gives for floats, rounded.
TEST(NarrowImages, AreNormalizedPooledAndSummedAsTheFloatsThatTheyStandFor) {
  const Context tuned = {Backend::kCpu, std::make_shared<PoisonedHeap>()};
  const auto narrow = [&](const Tensor& x) { return StoredAs(tuned, x, ElementType::kBFloat16); };
  const auto wide = [&](const Tensor& x) { return StoredAs(tuned, x, ElementType::kFloat32); };
  const PoolingGeometry geometry = {{21, 11, 3, 2, 1}, {18, 9, 2, 2, 0}};
  for (const int64_t channels : {1, 3, 16, 23, 100}) {
    const auto noise = [&](const Shape& shape, uint64_t seed) {
      return narrow(tuned.ChannelsLast(
          SampleUniform(tuned, shape, ElementType::kFloat32, -2, 2, Random(seed))));
    };
    const Tensor x = noise({2, channels, 21, 18}, 1);
    const Tensor other = noise(x.shape(), 2);
    const Tensor pooled_dy = noise(geometry.OutputShape(x.shape()), 3);
    const auto results = [&](const auto& held) {
      const Moments moments = ChannelMoments(tuned, held(x));
      const Standardization by = {moments.mean, moments.variance, true, moments.mean_correction};
      const Epilogue relu = {{}, Elementwise(Elementwise::kRelu), Tensor(), Tensor()};
      const Maximum pooled = MaxPool(tuned, geometry, held(x), true);
      const Chain chain = {{{{ChainStep::kMultiply}, 0, 1}, {{ChainStep::kAdd}, 3, 2}}, {3, 4}};
      return std::vector{
          moments.variance,
          BatchNorm(tuned, held(x), by, {{}, relu.activation, held(other), Tensor()}),
          BatchNormGradient(tuned, held(x), by, relu, Tensor(), held(other)).dx,
          BatchNormGradient(tuned, held(x), by, relu, held(x), held(other)).epilogue.addend,
          pooled.value,
          ReluBiasGradient(tuned, held(x), held(other)).dz,
          ReluBiasGradient(tuned, held(x), held(other)).bias,
          Unpool(tuned, geometry, held(pooled_dy), pooled.choice),
          AveragePool(tuned, geometry, held(x)),
          SumTo(tuned, held(x), PerChannel(x.shape())),
          RunChain(tuned, chain, {held(x), wide(other), held(other).Slice(3, 2, 1)})[1]};
    };
    OnEachThreadCount([&] {
      const std::vector<Tensor> want = results(wide);
      const std::vector<Tensor> got = results(narrow);
      for (size_t i = 0; i < want.size(); ++i) {
        EXPECT_TRUE(Agree(got[i], StoredAs(tuned, want[i], got[i].type()), 0, 0))
            << i << " on " << channels;
      }
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, Roundings,
                         testing::Values(Rounding{ElementType::kBFloat16},
                                         Rounding{ElementType::kUint8, 0.25F, 0},
                                         Rounding{ElementType::kUint8, 0.07F, 131},
                                         Rounding{ElementType::kUint8, 0.1F, 255}),
                         [](const auto& info) {
                           return NameOf(info.param.type) + std::to_string(info.index);
                         });

}  // namespace
}  // namespace caffe::kernels
