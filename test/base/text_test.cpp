#include "base/text.hpp"

#include <string>
#include <tuple>
#include <vector>

#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(DidYouMean, IsStrictOnlyOnRequest) {
  const std::vector<std::string> names = {"ReLU", "num_output", "conv1"};
  const std::vector<std::tuple<std::string, std::string, bool>> rows = {
      {"NumOutput", "num_output", true},
      {"num_ouptut", "num_output", true},
      {"RLU", "ReLU", true},
      {"ReLU6", "ReLU", false},
      {"conv2", "conv1", false},
      {"nm_outpt", "num_output", false},
  };
  for (const auto& [typed, meant, one_slip] : rows) {
    const std::string advice = " Did you mean \"" + meant + "\"?";
    EXPECT_EQ(DidYouMean(typed, names), advice);
    EXPECT_EQ(DidYouMean(typed, names, NameSimilarity::kOneTypo), one_slip ? advice : "");
  }
  EXPECT_EQ(DidYouMean("pool", names), "");
}

}  // namespace
}  // namespace caffe
