// What a training step of ResNet-50 at batch 128 asks of a GPU in BF16.
#include "io/prototxt.hpp"
#include "test/cuda/recording/recording_gpu.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

Recording ResNetStep(const std::string& options) {
  NetParameter net = ReadNet("bench/nets/resnet50_train.prototxt");
  for (const int source : {0, 1}) {
    net.mutable_layer(source)->mutable_dummy_data_param()->mutable_shape(0)->set_dim(0, 128);
  }
  return RecordTrainingStep(net, "precision: BF16 weight_decay: 0.0001 " + options);
}

TEST(ResNet50Step, HasAtMost700LaunchesAndCastsNoImageBetweenLayers) {
  const Recording step = ResNetStep("momentum: 0.9");
  fmt::print("{}", step.Table());
  EXPECT_LE(step.launches(), 700);
  // The gradient of the data is not needed, and there is one fully connected layer.
  EXPECT_EQ(step.by_name.at("cuDNN").launches + step.by_name.at("cuBLAS").launches, 3 * 54 - 1);
  vector<std::string> of_images;
  for (const auto& [name, work] : step.by_name) {
    for (const Shape& shape : work.shapes) {
      // Filters have four axes too. Those with 128 outputs are at most 3 x 3.
      if (shape.rank() == 4 && shape[0] == 128 && shape[2] > 3) {
        of_images.push_back(fmt::format("{} of {}", name, shape));
      }
      EXPECT_FALSE(name == "Cast float32 to bfloat16" && shape.rank() == 4 && shape[2] <= 7)
          << "Filters of " << shape << " were rounded apart from the update.";
    }
  }
  // The first convolution reads the data, once in each direction.
  EXPECT_EQ(of_images, vector<std::string>(2, "Cast float32 to bfloat16 of 128 x 3 x 224 x 224"));
}

TEST(ResNet50Step, UpdatesInOneLaunchAndClipsWithNoWait) {
  for (const char* type : {"SGD", "Nesterov", "AdaGrad", "RMSProp", "AdaDelta", "Adam", "AdamW"}) {
    const Recording step = ResNetStep(fmt::format("type: '{}' clip_gradients: 1", type));
    SCOPED_TRACE(step.Table());
    EXPECT_EQ(step.by_name.at("UpdateElements").launches, 1);
    EXPECT_EQ(step.by_name.at("NormOfAll").launches, 2);
    EXPECT_EQ(step.waits, 1);
  }
}

}  // namespace
}  // namespace caffe
