#include "io/file.hpp"
#include "io/image.hpp"
#include "io/npz.hpp"
#include "test/matchers.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

const std::string kPredict = "doppio predict --weights=weights.npz ";

TEST_F(CommandTest, PredictWritesTheBlobsAskedFor) {
  Output("sed 's/input_param.*/}/' deploy.prototxt >shapeless.prototxt");
  for (const char* model : {"deploy.prototxt", "shapeless.prototxt"}) {
    Output(kPredict + "--input data=x.npy --blobs=fc,prob --output=y.npz --model=" + model);
    const auto arrays = ReadNpz("y.npz");
    EXPECT_EQ(arrays.size(), 2);
    EXPECT_TRUE(Agree(arrays.at("fc"), Tensor::FromVector<float>({2, 2}, {4, 2, 0, 2})));
    EXPECT_TRUE(Agree(arrays.at("prob"),
                      Tensor::FromVector<float>({2, 2}, {0.8808, 0.1192, 0.1192, 0.8808})));
  }
}

TEST_F(CommandTest, PredictNamesTheTopClasses) {
  WriteFileAtomically("labels.txt", "cat\r\ndog\r\n");
  EXPECT_EQ(
      Output(kPredict + "--model=deploy.prototxt --input=x.npy --labels=labels.txt --top_k=1"),
      "prob: 2 x 2, from 0.1192 to 0.8808, mean 0.5\n"
      "  item 0\n    0.8808  cat\n"
      "  item 1\n    0.8808  dog\n");
}

TEST_F(CommandTest, PredictFitsPicturesToTheInput) {
  Image picture(4, 6, 3);
  for (size_t i = 0; i < picture.pixels.size(); ++i) {
    picture.pixels[i] = 10 * (i % 3 + 1);
  }
  WriteImage("a.png", picture);
  Output("sed 's/1, 1, 2, 2/1, 3, 1, 2/' deploy.prototxt >colour.prototxt");
  Output(
      "doppio predict --model=colour.prototxt a.png --mean=2,4,6 --scale=0.5 --blobs=data "
      "--output=y.npz");
  EXPECT_TRUE(Agree(ReadNpz("y.npz").at("data"),
                    Tensor::FromVector<float>({1, 3, 1, 2}, {4, 4, 8, 8, 12, 12})));
  EXPECT_THAT(Output("cp a.png b.png; " + kPredict + "--model=deploy.prototxt a.png b.png"),
              HasAll("prob: 2 x 2", "a.png\n    0.7311  class 1", "b.png\n"));
}

TEST_F(CommandTest, PredictWithoutWeightsWarns) {
  const Outcome outcome = Shell("doppio predict --model=deploy.prototxt x.npy");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasAll("untrained", "\"fc\""));
}

}  // namespace
}  // namespace caffe
