// DetectionData, and the values of DenseBoxLoss. Its gradient has rows in test/layers.
#include <cmath>
#include <memory>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "test/detection/files.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

constexpr char kTwoImages[] = R"({
  "categories": [{"id": 90, "name": "owl"}, {"id": "7", "name": "cat"}],
  "images": [{"id": 0, "file_name": "a.png"}, {"id": "b", "file_name": "b.png", "width": 80, "height": 40}],
  "annotations": [{"image_id": "b", "category_id": 7.0, "bbox": [8, 10, 32, 20]},
                  {"image_id": "b", "category_id": 90, "bbox": [40, 0, 42, 40], "iscrowd": true}]})";

std::unique_ptr<Net<float>> InstancesNet(const std::string& options, Phase phase = TEST) {
  Put("lists/instances.json", kTwoImages);
  const std::string text = fmt::format(
      R"(layer {{ type: 'DetectionData' top: 'data' top: 'label' {} }})",
      fmt::format(fmt::runtime(options), "source: 'lists/instances.json' root_folder: 'photos'"));
  return std::make_unique<Net<float>>(Put("net.prototxt", text), phase);
}

TEST(DetectionData, ListsTheObjectsOfABatch) {
  PutImage("photos/a.png", 30, 30);
  PutImage("photos/b.png");
  const auto net = InstancesNet(
      "detection_data_param {{ {} batch_size: 2 }} "
      "transform_param {{ mean_value: 5 resize_param {{ height: 6 width: 4 }} }}");
  net->Forward();
  EXPECT_THAT(net->class_names(), testing::ElementsAre("cat", "owl"));
  EXPECT_TRUE(Agree(net->tensor("data"), Tensor::Full({2, 3, 6, 4}, ElementType::kFloat32, -5)));
  EXPECT_TRUE(Agree(net->tensor("label"),
                    Tensor::FromVector<float>({1, 1, 2, 8}, {1, 0, 0, 0.1, 0.25, 0.5, 0.75, 0,  //
                                                             1, 1, 0, 0.5, 0, 1, 1, 1})));
}

TEST(DetectionData, BoxesFollowTheAugmentation) {
  PutImage("photos/a.png");
  PutImage("photos/b.png");
  const auto net = InstancesNet(
      "detection_data_param {{ {} batch_size: 2 shuffle: true }} transform_param {{ mirror: true "
      "}}",
      TRAIN);
  std::set<std::pair<float, float>> places;  // The cat's image and left edge.
  for (int batch = 0; batch < 100; ++batch) {
    net->Forward();
    const std::vector<float> rows = net->tensor("label").ToVector<float>();
    places.emplace(rows[0], std::round(80 * rows[3]));
  }
  EXPECT_EQ(places, (std::set<std::pair<float, float>>{{0, 8}, {0, 40}, {1, 8}, {1, 40}}));
}

TEST(DetectionData, NamesAnImageThatIsMissingOrOfAnotherSize) {
  PutImage("photos/a.png");
  const std::string options = "detection_data_param {{ {} }}";
  EXPECT_THAT([&] { InstancesNet(options); }, FailsWith("instances.json", "b.png"));
  PutImage("photos/b.png", 80, 40);
  const auto net = InstancesNet(options);
  net->Forward();
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("b.png", "80 wide and 40 high"));
}

// The priors are the left and the right half of the image, and each predicts itself.
float DenseLoss(const std::vector<float>& logits, const std::vector<float>& object) {
  const auto net = MakeNet(R"(
    input: ['offsets', 'logits', 'priors', 'objects']
    input_shape { dim: [1, 8] } input_shape { dim: [1, 2] }
    input_shape { dim: [1, 2, 8] } input_shape { dim: [1, 1, 1, 8] }
    layer { type: 'DenseBoxLoss' bottom: ['offsets', 'logits', 'priors', 'objects'] top: 'loss'
            dense_box_loss_param { num_classes: 1 focal_gamma: 2 box_weight: 3 } })");
  net->set_tensor("logits", Tensor::FromVector({1, 2}, logits));
  net->set_tensor("priors", Tensor::FromVector<float>(
                                {1, 2, 8}, {0, 0, 0.5, 1, 0.5, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}));
  net->set_tensor("objects", Tensor::FromVector({1, 1, 1, 8}, object));
  net->Forward();
  return net->tensor("loss").ToVector<float>()[0];
}

TEST(DenseBoxLoss, GivesItsFormula) {
  const double unsure = 0.25 * std::log(2);  // A logit of 0, against 0 or 1.
  EXPECT_NEAR(DenseLoss({30, -30}, {0, 0, 0, 0, 0, 0.5, 1, 0}), 0, 1e-6);
  EXPECT_NEAR(DenseLoss({0, 0}, {0, 0, 0, 0, 0, 0.4, 1, 0}), 2 * unsure + 3 * 0.2, 1e-6);
  EXPECT_NEAR(DenseLoss({0, 0}, std::vector<float>(8, -1)), 2 * unsure, 1e-6);
  // The IoUs are 0.625 and 0.3, so the targets are 1 and 0.5.
  EXPECT_NEAR(DenseLoss({30, 0}, {0, 0, 0, 0, 0, 0.8, 1, 0}), 3 * (0.375 + 0.5 * 0.7) / 1.5, 1e-6);
}

TEST(DenseBoxLoss, TheNearestPlaceLearnsATinyObject) {
  EXPECT_NEAR(DenseLoss({-30, 30}, {0, 0, 0, 0.9, 0, 1, 0.1, 0}), 3 * (1 - 0.02), 1e-6);
}

TEST(DenseBoxLoss, ACrowdIsNeitherLearntNorHeldAgainstAScore) {
  for (const float logit : {-30.0F, 30.0F}) {
    EXPECT_NEAR(DenseLoss({logit, -30}, {0, 0, 0, 0, 0, 0.4, 1, 1}), 0, 1e-6);
  }
}

}  // namespace
}  // namespace caffe
