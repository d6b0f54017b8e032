#include <set>

#include <fmt/format.h>

#include "solvers/parallel/thread_ranks.hpp"
#include "solvers/preprocessing.hpp"
#include "solvers/testing/outputs.hpp"
#include "test/nets.hpp"
#include "test/segmentation/masks.hpp"

namespace caffe {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::FieldsAre;

// Of 16 x 16. The mask has quarters of 0, 3, 6 and 9, and the image 20 times those.
std::string PairLayer(const std::string& transform, const std::string& options) {
  const auto quarter = [](int y, int x) { return y / 8 * 6 + x / 8 * 3; };
  ScratchImage("a b.png", Drawn([&](int y, int x) { return 20 * quarter(y, x); }, 1, 16));
  ScratchImage("mask.png", Drawn(quarter, 1, 16));
  return fmt::format(
      R"(layer {{ type: "SegmentationData" top: ["data", "label"] transform_param {{ {} }}
                  segmentation_data_param {{ source: "{}" {} }} }})",
      transform, ScratchFile("list.txt", "\"a b.png\" \"mask.png\"\n"), options);
}

TEST(SegmentationData, MovesImagesAndMasksTogether) {
  const auto net = MakeNet("state { phase: TRAIN }" +
                           PairLayer("force_gray: true mirror: true crop_size: 24",
                                     "batch_size: 40 new_height: 32 new_width: 28 min_zoom: 0.5 "
                                     "max_zoom: 2"));
  net->Forward();
  ASSERT_EQ(net->blob("label").dims(), Shape({40, 1, 24, 24}));
  const std::vector<float> pixels = net->tensor("data").ToVector<float>();
  const std::vector<float> labels = net->tensor("label").ToVector<float>();
  EXPECT_THAT(std::set(labels.begin(), labels.end()), ElementsAre(0, 3, 6, 9, 255));
  int mirrored = 0;
  int upright = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    // Only the image is blended: at most half way to the next quarter, along each axis.
    ASSERT_NEAR(pixels[i], labels[i] == 255 ? 128 : 20 * labels[i], labels[i] == 255 ? 0 : 90) << i;
    if (const int level = static_cast<int>(pixels[i]); level % 180 == 0) {
      ASSERT_EQ(level, 20 * labels[i]) << i;
    }
    mirrored += i % 24 > 0 && labels[i - 1] == labels[i] + 3 ? 1 : 0;
    upright += i % 24 > 0 && labels[i - 1] + 3 == labels[i] ? 1 : 0;
  }
  EXPECT_GT(mirrored, 100);
  EXPECT_GT(upright, 100);
}

TEST(SegmentationData, DrawsByPositionAlone) {
  const auto last_of_four = [](int batch_size) {
    Caffe::set_random_seed(5);
    const auto net = MakeNet("state { phase: TRAIN }" +
                             PairLayer("mirror: true color_jitter { brightness: 0.5 }",
                                       fmt::format("batch_size: {} max_zoom: 2", batch_size)));
    for (int i = 0; i < 4 / batch_size; ++i) {
      net->Forward();
    }
    return std::pair(net->tensor("data").Slice(0, batch_size - 1, 1).ToVector<float>(),
                     net->tensor("label").Slice(0, batch_size - 1, 1).ToVector<float>());
  };
  EXPECT_EQ(last_of_four(1), last_of_four(4));
}

TEST(SegmentationData, DrawsNothingInATestAndSaysHowItPreparesImages) {
  const auto net = MakeNet("state { phase: TEST }" +
                           PairLayer("mirror: true mean_value: 10",
                                     "batch_size: 8 new_height: 2 new_width: 2 max_zoom: 3 "
                                     "mask_value: [9, 6, 3] ignore_value: 0"));
  net->Forward();
  for (int item = 0; item < 8; ++item) {
    EXPECT_THAT(net->tensor("label").Slice(0, item, 1).ToVector<float>(),
                ElementsAre(255, 2, 1, 0));
  }
  const Preprocessing kept = PreprocessingOf(net->layers()[0]->layer_param());
  EXPECT_EQ(kept.new_width(), 2);
  EXPECT_TRUE(kept.antialias());
  EXPECT_EQ(kept.transform_param().ShortDebugString(), "mean_value: 10");
}

TEST(SegmentationData, NamesWhatIsWrong) {
  EXPECT_THAT([] { MakeNet(PairLayer("", "new_height: 4")); }, FailsWith("Give both"));
  EXPECT_THAT([] { MakeNet(PairLayer("", "min_zoom: 2")); }, FailsWith("min_zoom is 2"));
  EXPECT_THAT([] { MakeNet(PairLayer("resize_shorter: 8", "")); }, FailsWith("no resize_shorter"));
  EXPECT_THAT([] { MakeNet(PairLayer("", "mask_value: [0, 3, 6]")); },
              FailsWith("list.txt:1", "mask.png", "the value 9"));
  const std::string layer = PairLayer("", "");
  ScratchImage("mask.png", Image(16, 15, 1));
  EXPECT_THAT([&] { MakeNet(layer); }, FailsWith("mask.png", "16 x 15", "16 x 16"));
}

// Gives the net sure scores for the `predicted` ones of three classes.
void RunOnPixels(const std::vector<int>& predicted, const std::vector<float>& labels,
                 Net<float>* net) {
  const auto count = static_cast<int64_t>(labels.size());
  std::vector<float> scores(3 * count);
  for (int64_t i = 0; i < count; ++i) {
    scores[predicted[i] * count + i] = 100;
  }
  net->blob("scores").Resize({1, 3, count});
  net->blob("scores").set_data(Tensor::FromVector({1, 3, count}, scores));
  net->blob("labels").Resize({1, count});
  net->blob("labels").set_data(Tensor::FromVector({1, count}, labels));
  net->Forward();
}

constexpr char kPixelInputs[] = R"(layer { type: "Input" top: ["scores", "labels"]
    input_param { shape { dim: [1, 3, 1] } shape { dim: [1, 1] } } })";

TEST(DiceLoss, IsOneMinusTheMeanCoefficientOfThePixelsThatCount) {
  const auto net = MakeNet(kPixelInputs + std::string(R"(layer { type: "DiceLoss" top: "loss"
      bottom: ["scores", "labels"] loss_param { ignore_label: 255 } })"));
  RunOnPixels({0, 0, 0, 1, 2}, {0, 0, 1, 1, 255}, net.get());
  EXPECT_NEAR(net->tensor("loss").Item(), 1 - (5.0 / 6 + 3.0 / 4 + 1) / 3, 1e-6);
}

std::unique_ptr<Net<float>> IoUNet() {
  return MakeNet(kPixelInputs + std::string(R"(layer { type: "IoU" top: ["iou", "per"]
      bottom: ["scores", "labels"] accuracy_param { ignore_label: 255 } })"));
}

TEST(IoU, PoolsThePixelsOfATest) {
  const auto net = IoUNet();
  OutputMeans outputs;
  RunOnPixels({0, 0, 0, 1, 2}, {0, 0, 1, 1, 255}, net.get());
  EXPECT_FLOAT_EQ(net->tensor("iou").Item(), (2.0 / 3 + 1.0 / 2) / 2);
  EXPECT_THAT(net->tensor("per").ToVector<float>(), ElementsAre(2.0F / 3, 0.5, 0));
  outputs.Add(*net);
  RunOnPixels({1, 1}, {1, 1}, net.get());
  EXPECT_EQ(net->tensor("iou").Item(), 1);
  outputs.Add(*net, 0.4);
  EXPECT_THAT(outputs.Means(), ElementsAre(FieldsAre("iou", DoubleEq((2.0 / 3 + 0.75) / 2), 0),
                                           FieldsAre("per", DoubleEq(2.0 / 3), 0),
                                           FieldsAre("per", 0.75, 0), FieldsAre("per", 0, 0)));
}

TEST(IoU, PoolsThePixelsOfAllRanks) {
  RunOnThreads(InProcessCommunicators(3), [](const std::shared_ptr<Communicator>& ranks) {
    const auto net = IoUNet();
    OutputMeans outputs;
    // The last rank has no batch.
    if (const int rank = ranks->rank(); rank < 2) {
      RunOnPixels({rank, 1}, {1, 1}, net.get());
      outputs.Add(*net);
    }
    outputs.PoolOverRanks(*net, ranks.get());
    EXPECT_EQ(outputs.Means()[0].value, (0 + 0.75) / 2);
  });
}

}  // namespace
}  // namespace caffe
