#include "framework/filler.hpp"

#include <cmath>

#include <google/protobuf/text_format.h>

#include "test/nets.hpp"

namespace caffe {
namespace {

vector<double> Filled(const std::string& options, const vector<int>& shape) {
  FillerParameter param;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(options, &param));
  Caffe::set_random_seed(3);
  Blob<float> blob(shape);
  std::unique_ptr<Filler<float>>(GetFiller<float>(param))->Fill(&blob);
  return blob.data_tensor().ToVector<double>();
}

TEST(Filler, HasTheMeanAndTheVarianceOfItsDefinition) {
  const struct {
    const char* options;
    double mean;
    double variance;
  } rows[] = {
      {"value: 3", 3, 0},
      {"type: 'uniform' min: 1 max: 4", 2.5, 0.75},
      {"type: 'gaussian' mean: 2 std: 3", 2, 9},
      {"type: 'gaussian' sparse: 100", 0, 0.25},
      {"type: 'xavier'", 0, 1.0 / 200},
      {"type: 'xavier' variance_norm: FAN_OUT", 0, 1.0 / 1600},
      {"type: 'msra' variance_norm: AVERAGE", 0, 2.0 / 900},
      {"type: 'positive_unitball'", 1.0 / 200, 1.0 / (3 * 200 * 200)},
  };
  for (const auto& row : rows) {
    const vector<double> values = Filled(row.options, {400, 50, 2, 2});
    double mean = 0;
    double variance = 0;
    for (const double value : values) {
      mean += value / values.size();
      variance += std::pow(value - row.mean, 2) / values.size();
    }
    EXPECT_NEAR(mean, row.mean, 0.02 * std::sqrt(row.variance) + 1e-9) << row.options;
    EXPECT_NEAR(variance, row.variance, 0.04 * row.variance) << row.options;
  }
}

TEST(Filler, BilinearMakesAnInterpolationKernel) {
  const vector<double> even = Filled("type: 'bilinear'", {2, 1, 4, 4});
  EXPECT_THAT(vector(even.begin() + 16, even.begin() + 22),
              testing::ElementsAre(0.0625, 0.1875, 0.1875, 0.0625, 0.1875, 0.5625));
  EXPECT_THAT(Filled("type: 'bilinear'", {1, 1, 3, 3}),
              testing::ElementsAre(0.25, 0.5, 0.25, 0.5, 1, 0.5, 0.25, 0.5, 0.25));
}

TEST(Filler, RefusesOptionsThatDoNotSuit) {
  EXPECT_THAT([] { Filled("type: 'bilinear'", {3, 3}); }, FailsWith("four axes"));
  EXPECT_THAT(
      [] {
        Filled("type: 'xavier' sparse: 2", {3, 3});
      },
      FailsWith("only for the gaussian"));
}

}  // namespace
}  // namespace caffe
