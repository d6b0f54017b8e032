#include "layers/data/memory_data_layer.hpp"

#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

class MemoryData : public testing::Test {
 protected:
  std::unique_ptr<Net<float>> net = DataNet(
      "MemoryData",
      "memory_data_param { batch_size: 2 channels: 1 height: 1 width: 1 } transform_param { "
      "mean_value: 1 crop_size: 1 } } layer { type: 'ReLU' bottom: 'label' top: 'label'");
  MemoryDataLayer<float>& layer = dynamic_cast<MemoryDataLayer<float>&>(*net->layers()[0]);
};

TEST_F(MemoryData, ReadsTheCallersMemoryLiveAndNeverWritesToIt) {
  Values data = {1, 2, 3, 4};
  Values labels = {-1, 1, 2, 3};
  layer.Reset(data.data(), labels.data(), 4);
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(0, 1));
  data = {5, 6, 7, 8};
  EXPECT_THAT(NextBatches(*net, "data", 2), ElementsAre(7, 8, 5, 6));
  EXPECT_EQ(labels[0], -1);
}

TEST_F(MemoryData, TransformsWhatIsAddedAndThenTakesANewBatchSize) {
  layer.AddDatumVector(CountingDatums(4));
  EXPECT_THAT(NextBatches(*net, "data"), ElementsAre(4, 4));
  EXPECT_THAT([&] { layer.set_batch_size(3); }, FailsWith("2 of the items"));
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(2, 3));
  layer.set_batch_size(3);
  layer.AddImageVector(std::vector<Image>(3, Image(1, 1, 1)), {7, 8, 9});
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(7, 8, 9));
  EXPECT_THAT(ValuesIn(net->blob("data")), ElementsAre(-1, -1, -1));
}

TEST_F(MemoryData, RefusesMisuse) {
  Values values(4);
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("Call Reset"));
  EXPECT_THAT([&] { layer.Reset(values.data(), values.data(), 3); }, FailsWith("multiple"));
  layer.Reset(values.data(), values.data(), 4);
  layer.set_batch_size(5);
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("only 4 items"));
  EXPECT_THAT([] { DataNet("MemoryData", "memory_data_param { batch_size: 2 }"); },
              FailsWith("2 x 0 x 0 x 0"));
}

}  // namespace
}  // namespace caffe
