#include "solvers/testing/outputs.hpp"

#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

TEST(OutputMeans, KeepAnOutputThatChangesSizeApartFromTheOthers) {
  const auto net = MakeNet(R"(
    layer { type: 'Input' top: ['x', 'keep', 'z'] input_param { shape { dim: 2 } } }
    layer { type: 'Filter' bottom: ['x', 'keep'] top: 'kept' })");
  OutputMeans outputs;
  for (const float keep : {0, 1}) {
    net->blob("x").set_data(Tensor::FromVector<float>({2}, {3, 9}));
    net->blob("keep").set_data(Tensor::FromVector<float>({2}, {1, keep}));
    net->blob("z").set_data(Tensor::FromVector<float>({2}, {keep, 10}));
    net->Forward();
    outputs.Add(*net);
  }
  const LoggedLines log;
  using testing::FieldsAre;
  EXPECT_THAT(outputs.Means(), testing::ElementsAre(FieldsAre("kept", 5, 0), FieldsAre("z", 0.5, 0),
                                                    FieldsAre("z", 10, 0)));
  EXPECT_THAT(log.lines, testing::ElementsAre(testing::HasSubstr("\"kept\" changes size")));
}

}  // namespace
}  // namespace caffe
