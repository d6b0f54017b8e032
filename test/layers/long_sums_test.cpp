// Sums of very many terms, and of terms far from zero: float against double. Equal terms are the
// hardest for a long sum, because they all round the same way.
#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "test/layers/cases.hpp"
#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

struct LongSumCase {
  std::string name;
  std::string layer;
  Bottom x;
  double dy_spread = 0;  // The top's gradient is within this of 0.1.
};

Bottom Flat(const Shape& shape) { return Real(shape, 0.96, 0.96); }
Bottom FarFromZero(const Shape& shape) { return Real(shape, 1e5, 1e5 + 3); }

const LongSumCase kLongSums[] = {
    {"GlobalPooling", "'Pooling' pooling_param { pool: AVE global_pooling: true }",
     Flat({1, 1, 3, 100000})},
    {"Reduction", "'Reduction' reduction_param { operation: SUMSQ }", Flat({300000})},
    {"Softmax", "'Softmax'", Real({1, 300000}, 0, 0.001), 1},
    {"SoftmaxDownColumns", "'Softmax' softmax_param { axis: 0 }", Real({150000, 2}, 0, 0.001), 1},
    {"Normalize", "'Normalize'", Real({1, 300000}, 0.96, 0.961), 1},
    {"PReLU", "'PReLU'", Real({1, 1, 500, 600}, -0.96, -0.96)},
    {"Embed", "'Embed' embed_param { input_dim: 1 num_output: 1 }", Real({300000}, 0, 0)},
    {"BatchNorm", "'BatchNorm' batch_norm_param { scale_bias: true }", FarFromZero({2, 4, 90, 90}),
     0.1},
    {"MVN", "'MVN'", FarFromZero({1, 2, 200, 200}), 0.1},
    {"GroupNorm", "'GroupNorm' group_norm_param { num_groups: 2 }", FarFromZero({1, 4, 200, 200}),
     0.1},
    {"LayerNormOfALongRow", "'LayerNorm'", FarFromZero({1, 100000}), 0.1},
    {"LayerNormOfManyRows", "'LayerNorm'", FarFromZero({30000, 8}), 0.1},
};

// The top, then every gradient.
template <typename Dtype>
std::vector<Tensor> LongSumResults(const LongSumCase& row, bool plan) {
  const PlanScope scope(plan);
  Net<Dtype> net(ParseNet(fmt::format(
      "force_backward: true state {{ phase: TRAIN }} input: 'x' input_shape {{ dim: [{}] }} "
      "layer {{ bottom: 'x' top: 'y' type: {} }}",
      fmt::join(row.x.shape, ", "), row.layer)));
  Random random(1);
  net.blob("x").set_data(RandomTensor(row.x.shape, &random, row.x.low, row.x.high));
  net.Forward();
  Blob<Dtype>& y = net.blob("y");
  y.set_diff(RandomTensor(y.dims(), &random, 0.1 - row.dy_spread, 0.1 + row.dy_spread));
  net.Backward();
  std::vector<Tensor> results = {y.data_tensor(), net.blob("x").diff_tensor()};
  for (const auto& weight : net.params()) {
    results.push_back(weight->diff_tensor());
  }
  return results;
}

class LongSums : public testing::TestWithParam<LongSumCase> {};

TEST_P(LongSums, StayAccurate) {
  const std::vector<Tensor> want = LongSumResults<double>(GetParam(), false);
  for (const bool plan : {false, true}) {
    const std::vector<Tensor> got = LongSumResults<float>(GetParam(), plan);
    for (size_t i = 0; i < want.size(); ++i) {
      EXPECT_TRUE(Agree(got[i], want[i], 5e-5)) << "result " << i << ", plan: " << plan;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Layers, LongSums, testing::ValuesIn(kLongSums),
                         [](const auto& row) { return row.param.name; });

TEST(LongSumsOfBatchNorm, SurviveAnOutlierWhereTheMeanIsEstimated) {
  constexpr int kCount = 1 << 16;
  for (const int position : {0, kCount / 16}) {
    std::vector<float> x(kCount, 9876.5);
    x[position] = 0.1;
    const Tensor y = LoneLayer("type: 'BatchNorm'", {Floats({kCount, 1}, x)}).Forward();
    EXPECT_NEAR(y.Slice(0, position, 1).Item(), -std::sqrt(kCount - 1), 3e-3) << position;
  }
}

TEST(LongSumsOfBatchNorm, KeepALargeRunningMean) {
  LoneLayer norm("type: 'BatchNorm'", {Floats({2, 1}, {9875.3, 9877.3})});
  for (int step = 0; step < 3000; ++step) {
    norm.Forward();
  }
  const auto& sums = norm.layer->blobs();
  EXPECT_NEAR(sums[0]->data_tensor().Item() / sums[2]->data_tensor().Item(), 9876.3, 0.05);
}

}  // namespace
}  // namespace caffe
