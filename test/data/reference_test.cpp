// The data layers against the batches that Caffe made: see test/reference/README.md.
#include <string>
#include <tuple>

#include "io/arrays/npz.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

template <typename Dtype>
void ExpectCaffesBatches(const std::string& name) {
  const std::string stem = "test/reference/data/" + name;
  Net<Dtype> net(stem + ".prototxt", TEST);
  const auto arrays = ReadNpz(stem + ".npz");
  EXPECT_EQ(net.blob("data").dims(), arrays.at("batch0.data").shape());
  for (const std::string batch : {"batch0.", "batch1.", "batch2."}) {
    net.Forward();
    for (const std::string top : {"data", "label"}) {
      EXPECT_TRUE(AgreeWithCaffe(net.blob(top).data_tensor(), arrays.at(batch + top)))
          << batch << top;
    }
  }
}

class CaffesBatches : public testing::TestWithParam<std::string> {};

TEST_P(CaffesBatches, PlanOn) {
  const PlanScope scope(true);
  ExpectCaffesBatches<float>(GetParam());
}

TEST_P(CaffesBatches, PlanOff) {
  const PlanScope scope(false);
  ExpectCaffesBatches<float>(GetParam());
}

TEST_P(CaffesBatches, Double) { ExpectCaffesBatches<double>(GetParam()); }

INSTANTIATE_TEST_SUITE_P(Data, CaffesBatches,
                         testing::ValuesIn(FileStems("test/reference/data", ".npz")),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace caffe
