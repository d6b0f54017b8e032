#include <filesystem>

#include "io/arrays/npz.hpp"
#include "test/matchers.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

class ModelFolderTest : public CommandTest {
 protected:
  // Before the test moves to its own folder.
  const std::string samples_ = std::filesystem::absolute("test/models/samples/");
};

TEST_F(ModelFolderTest, AFinetunedFolderStandsForItsNetsAndItsBestWeights) {
  Output(R"(doppio train --solver=solver.prototxt; mkdir run; cp deploy.prototxt run
            cp train.prototxt run/net.prototxt; cp net_iter_20.caffemodel run/best.caffemodel)");
  const std::string trained = Output("doppio predict --model=run x.npy");
  EXPECT_EQ(trained,
            Output("doppio predict --model=deploy.prototxt --weights=run/best.caffemodel x.npy"));
  const std::string overruled = Output("doppio predict --model=run/ --weights=weights.npz x.npy");
  EXPECT_EQ(overruled,
            Output("doppio predict --model=deploy.prototxt --weights=weights.npz x.npy"));
  EXPECT_NE(overruled, trained);
  EXPECT_THAT(Output("doppio test --model=run --iterations=1"), HasAll("accuracy = 1"));
  EXPECT_THAT(Output("doppio export --model=run --output=run.onnx"), HasAll("Wrote"));
}

TEST_F(ModelFolderTest, AnImageIsPreparedAsTheModelsLibraryDoes) {
  for (const auto& [sample, want] : ReadNpz(samples_ + "prepared.npz")) {
    Output("doppio predict --blobs=pixel_values --output=pixels.npz --model=" + samples_ + sample +
           " " + samples_ + "image.png");
    // The libraries round between their two passes. A level is at most 1 / 51 here.
    EXPECT_TRUE(Agree(ReadNpz("pixels.npz").at("pixel_values"), want, 0, 1.01 / 51)) << sample;
  }
}

TEST_F(ModelFolderTest, AHubFolderRunsAndBecomesAPrototxtOrOnnx) {
  const std::string predict = "doppio predict --top_k=1 " + samples_ + "image.png ";
  for (const char* sample : {"timm_resnet", "vit"}) {
    const std::string model = "--model=" + samples_ + sample;
    Output("doppio import --output=imported " + model);
    Output("doppio export --output=exported.onnx " + model);
    const std::string want = Output(predict + model);
    EXPECT_THAT(want, testing::ContainsRegex("ant|bee|cat"));
    EXPECT_EQ(Output(predict + "--model=imported.prototxt --weights=imported.caffemodel"), want);
    EXPECT_EQ(Output(predict + "--model=exported.onnx"), want);
  }
  EXPECT_THAT(Shell("doppio inspect --model=owner/model").err, HasAll("hf download owner/model"));
}

}  // namespace
}  // namespace caffe
