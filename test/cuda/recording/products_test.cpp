// The launches of a fully connected layer.
#include <fmt/format.h>

#include "io/prototxt.hpp"
#include "test/cuda/recording/recording_gpu.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// The launches, less the update's, that a further layer with a bias adds to a step.
std::map<std::string, int64_t> LaunchesOfAProduct(const char* precision, bool transpose) {
  std::map<std::string, int64_t> added;
  for (const int layers : {2, 3}) {
    std::string text = fmt::format(
        "precision: {} layer {{ type: 'DummyData' top: 'x0' dummy_data_param {{ shape {{ "
        "dim: [512, 256] }} }} }}",
        precision);
    for (int i = 1; i <= layers; ++i) {
      text += fmt::format(
          "layer {{ type: 'InnerProduct' bottom: 'x{}' top: 'x{}' loss_weight: {} "
          "inner_product_param {{ num_output: 256 transpose: {} }} }}",
          i - 1, i, i == layers ? 1 : 0, transpose);
    }
    for (const auto& [name, work] : RecordTrainingStep(ParseNet(text), "").by_name) {
      added[name] += layers == 3 ? work.launches : -work.launches;
    }
  }
  for (auto each = added.begin(); each != added.end();) {
    const bool counts = each->second != 0 && each->first.find("Update") == std::string::npos;
    each = counts ? std::next(each) : added.erase(each);
  }
  return added;
}

// The bias is rounded by a launch of its own, and its gradient takes two.
TEST(RecordedProducts, AreThreeInBfloat16AndRoundNoFactor) {
  using testing::Pair;
  EXPECT_THAT(LaunchesOfAProduct("BF16", /*transpose=*/false),
              testing::ElementsAre(Pair("Cast float32 to bfloat16", 1), Pair("SumChannelPacks", 2),
                                   Pair("cuBLAS", 3)));
}

TEST(RecordedProducts, RoundTransposedWeightsForTheGradient) {
  EXPECT_THAT(
      LaunchesOfAProduct("BF16", /*transpose=*/true),
      testing::IsSupersetOf({testing::Pair("FactorRounder", 1), testing::Pair("cuBLAS", 3)}));
}

}  // namespace
}  // namespace caffe
