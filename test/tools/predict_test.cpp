#include "base/random.hpp"
#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "proto/caffe.pb.h"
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

TEST_F(CommandTest, PredictKeepsAnInputsElementType) {
  WriteFileAtomically("ids.prototxt", R"(
    layer { type: 'Input' top: 'ids' input_param { shape { dim: 1 } dtype: INT64 } }
    layer { type: 'Expand' bottom: 'ids' top: 'y' expand_param { shape { dim: 2 } } })");
  WriteNpy("ids.npy", Tensor::FromVector<int64_t>({1}, {INT64_MAX - 1}));
  Output("doppio predict --model=ids.prototxt --input=ids.npy --output=y.npy");
  EXPECT_THAT(ReadNpy("y.npy").ToVector<int64_t>(),
              testing::ElementsAre(INT64_MAX - 1, INT64_MAX - 1));
  Output("doppio check --model=ids.prototxt");
}

TEST_F(CommandTest, PredictTakesItsPreprocessingAndClassNamesFromTheNet) {
  Output("mkdir -p pets/cat pets/dog");
  Image image(9, 14, 3);
  Random random(1);
  std::generate(image.pixels.begin(), image.pixels.end(), [&] { return random.Below(256); });
  WriteImage("pets/dog/rex.png", image);
  const std::string rest = R"(
      transform_param { resize_shorter: 5 crop_size: 4 rgb: true scale: 2
                        mean_value: [10, 20, 30] std_value: [50, 60, 70] } }
    layer { name: 'fc' type: 'InnerProduct' bottom: 'data' top: 'fc'
            inner_product_param { num_output: 2 weight_filler { type: 'xavier' } } })";
  WriteFileAtomically(
      "folder.prototxt",
      "layer { type: 'ImageData' top: 'data' image_data_param { source: 'pets' }" + rest);
  WriteFileAtomically(
      "input.prototxt",
      "layer { type: 'Input' top: 'data' input_param { shape { dim: [1, 3, 4, 4] } }" + rest);
  WriteFileAtomically("pets.prototxt", "net: 'folder.prototxt' snapshot_prefix: 'run'");
  Output("doppio train --solver=pets.prototxt");
  const std::string predict = "doppio predict --weights=run_iter_0.caffemodel --model=";
  Output(predict + "folder.prototxt --blobs=data --output=layer.npy");
  Output(predict + "input.prototxt --blobs=data --output=predict.npy pets/dog/rex.png");
  EXPECT_TRUE(Agree(ReadNpy("predict.npy"), ReadNpy("layer.npy"), 0));
  EXPECT_THAT(Output(predict + "input.prototxt pets/dog/rex.png"), HasAll("  cat\n", "  dog\n"));
  EXPECT_THAT(Output(predict + "input.prototxt --scale=0 pets/dog/rex.png"), HasAll("from 0 to 0"));
  Output(predict + "input.prototxt layer.npy");

  const std::string quiet = " --minloglevel=1 pets/dog/rex.png";
  EXPECT_EQ(Shell(predict + "input.prototxt --labels=<(echo cat; echo hound)" + quiet).err, "");
  EXPECT_THAT(Shell(predict + "input.prototxt --labels=<(echo Dog; echo cat)" + quiet).err,
              HasAll("error: ", "gives \"Dog\" the label 0, but the weights have learnt it as 1"));
  Output(R"({ head -n 3 folder.prototxt | sed 's/type:/include { phase: TRAIN } &/'
      sed '2,3c}' input.prototxt; } >both.prototxt
      doppio predict --model=both.prototxt --blobs=data --output=both.npy pets/dog/rex.png)");
  EXPECT_TRUE(Agree(ReadNpy("both.npy"), ReadNpy("layer.npy"), 0));
}

TEST_F(CommandTest, LabelsMustNameEachClassOfSomeOutput) {
  Output(R"(printf 'none\ncat\ndog\n' >three.txt; cp deploy.prototxt two_heads.prototxt
      echo "layer { type: 'InnerProduct' bottom: 'data' top: 'z' inner_product_param {" \
           "num_output: 3 } }" >>two_heads.prototxt)");
  const std::string predict = kPredict + "x.npy --labels=three.txt --allow_fresh --model=";
  EXPECT_THAT(Shell(predict + "deploy.prototxt").err,
              HasAll("error: three.txt has 3 names, but the net has 2 classes"));
  Output(predict + "deploy.prototxt --output=y.npy");
  EXPECT_THAT(Output(predict + "two_heads.prototxt"), HasAll("0.8808  class 1", "0.0000  dog"));
}

TEST_F(CommandTest, ScoresThatAreNaNHaveNoBestClass) {
  WriteNpy("x.npy", Tensor::Full({1, 1, 2, 2}, ElementType::kFloat32, NAN));
  const std::string predict = kPredict + "--model=deploy.prototxt x.npy";
  EXPECT_THAT(Shell(predict).err, HasAll("error: item 0: a score in \"prob\" is NaN"));
  Output(predict + " --output=y.npy");
}

TEST_F(CommandTest, PredictNamesTheTopClasses) {
  WriteFileAtomically("labels.txt", "cat\r\ndog\r\n");
  EXPECT_EQ(
      Output(kPredict + "--model=deploy.prototxt --input=x.npy --labels=labels.txt --top_k=1"),
      "prob: 2 x 2, from 0.1192 to 0.8808, mean 0.5\n"
      "  item 0\n    0.8808  cat\n"
      "  item 1\n    0.8808  dog\n");
}

TEST_F(CommandTest, PredictFitsImagesToTheInput) {
  Image image(4, 6, 3);
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    image.pixels[i] = 10 * (i % 3 + 1);
  }
  WriteImage("a.png", image);
  Output("sed 's/1, 1, 2, 2/1, 3, 1, 2/' deploy.prototxt >color.prototxt");
  Output(
      "doppio predict --model=color.prototxt a.png --mean=2,4,6 --scale=0.5 --blobs=data "
      "--output=y.npz");
  EXPECT_TRUE(Agree(ReadNpz("y.npz").at("data"),
                    Tensor::FromVector<float>({1, 3, 1, 2}, {4, 4, 8, 8, 12, 12})));
  EXPECT_THAT(Output("cp a.png b.png; " + kPredict + "--model=deploy.prototxt a.png b.png"),
              HasAll("prob: 2 x 2", "a.png\n    0.7311  class 1", "b.png\n"));
}

TEST_F(CommandTest, PredictRunsAFolderInBatches) {
  Output("mkdir all; touch all/notes.txt all/.hidden.png");
  for (int i = 0; i < 5; ++i) {
    Image image(2, 2, 1);
    image.pixels[0] = i;
    WriteImage("all/" + std::to_string(i) + ".PNG", image);
  }
  const std::string predict = kPredict + "--model=deploy.prototxt --batch_size=2 all ";
  Output(predict + "--blobs=fc --output=y.npy");
  EXPECT_TRUE(
      Agree(ReadNpy("y.npy"), Tensor::FromVector<float>({5, 2}, {0, 1, 1, 1, 2, 1, 3, 1, 4, 1})));
  EXPECT_THAT(Shell(predict).err, HasAll("leaving out 1 file, such as all/notes.txt"));
  EXPECT_THAT(Output(predict),
              HasAll("all/0.PNG\n    0.7311  class 1", "all/4.PNG\n    0.9526  class 0"));
}

TEST_F(CommandTest, PredictTakesAChannelOrderAndMeanFiles) {
  Image image(1, 2, 3);
  image.pixels = {10, 20, 30, 10, 20, 30};
  WriteImage("a.png", image);
  Output("sed 's/1, 1, 2, 2/1, 3, 1, 2/' deploy.prototxt >color.prototxt");
  WriteNpy("channels.npy", Tensor::FromVector<float>({3}, {1, 2, 3}));
  WriteNpy("narrow.npy", Tensor::FromVector<float>({3, 2, 1}, {1, 3, 2, 4, 3, 5}));
  BlobProto wide;
  ToBlobProto(Tensor::FromVector<float>({1, 3, 1, 4}, {9, 1, 2, 9, 9, 3, 4, 9, 9, 5, 6, 9}), {},
              &wide);
  WriteBinaryProto(wide, "wide.binaryproto");
  const struct {
    std::string flags;
    std::vector<float> data;
    std::string logged;
  } cases[] = {
      {"--channel_order=RGB --mean=1,2,3", {29, 29, 18, 18, 7, 7}, ""},
      {"--mean=channels.npy", {9, 9, 18, 18, 27, 27}, ""},
      {"--mean=narrow.npy", {8, 8, 17, 17, 26, 26}, "averaged by channel"},
      {"--mean=wide.binaryproto", {9, 8, 17, 16, 25, 24}, "cropped at its center"},
  };
  for (const auto& [flags, data, logged] : cases) {
    const Outcome outcome =
        Shell("doppio predict --model=color.prototxt a.png --blobs=data --output=y.npy " + flags);
    EXPECT_THAT(outcome.err, HasAll(logged));
    EXPECT_TRUE(Agree(ReadNpy("y.npy"), Tensor::FromVector({1, 3, 1, 2}, data))) << flags;
  }
}

TEST_F(CommandTest, PredictBlamesAnArrayOnlyIfItIsAtFault) {
  const std::string predict = kPredict + "--model=deploy.prototxt odd.npy";
  WriteNpy("odd.npy", Tensor::Full({0, 1, 2, 2}, ElementType::kFloat32, 0));
  EXPECT_THAT(Shell(predict).err, HasAll("error: odd.npy: ", "nothing to predict"));
  WriteNpy("odd.npy", Tensor::Full({2, 3, 3}, ElementType::kFloat32, 0));
  EXPECT_THAT(Shell(predict).err,
              HasAll("error: odd.npy: the array is 2 x 3 x 3", "\"data\" is 1 x 1 x 2 x 2"));
  EXPECT_THAT(Shell(predict + " --weights=absent.npz").err, HasAll("error: absent.npz"));
}

TEST_F(CommandTest, PredictRefusesAxesInAnotherOrderWhereTheyWouldBeMisread) {
  const auto refuses = [&](const std::string& layer, const Shape& shape) {
    WriteFileAtomically("n",
                        "input: 'x' input_shape { dim: [1, 2, 4, 6] }"
                        "layer { bottom: 'x' top: 'y' " +
                            layer +
                            " }"
                            "layer { type: 'InnerProduct' bottom: 'y' top: 'z' "
                            "inner_product_param { num_output: 1 } }");
    WriteNpy("y.npy", Tensor::Full(shape, ElementType::kFloat32, 0));
    const Outcome outcome = Shell("doppio predict --model=n --allow_fresh y.npy");
    EXPECT_TRUE(outcome.status == 0 ||
                testing::Value(outcome.err, HasAll("y.npy", "another order")));
    return outcome.status != 0;
  };
  EXPECT_TRUE(refuses("type: 'ReLU'", {5, 4, 6, 2}));
  EXPECT_TRUE(refuses("type: 'Flatten'", {5, 2, 6, 4}));
  EXPECT_TRUE(refuses("type: 'Pooling' pooling_param { kernel_size: 2 stride: 2 }", {1, 2, 5, 4}));
  EXPECT_FALSE(refuses("type: 'Pooling' pooling_param { global_pooling: true }", {5, 2, 6, 4}));
  EXPECT_FALSE(refuses("type: 'ReLU'", {5, 2, 4, 6, 1}));
  EXPECT_FALSE(refuses("type: 'ReLU'", {5, 48}));
}

TEST_F(CommandTest, PredictRefusesResultsOfUntrainedLayers) {
  const std::string predict = "doppio predict --model=deploy.prototxt x.npy";
  EXPECT_THAT(Shell(predict).err, HasAll("error: no --weights", "\"fc\"", "--allow_fresh"));
  Output(predict + " --allow_fresh");
  Output(predict + " --blobs=data");
}

TEST_F(CommandTest, TheNamesOfClassesGoThroughOnnx) {
  Output(R"(echo 'class_name: ["cat", "a \"dog\""]' >>deploy.prototxt
      doppio export --model=deploy.prototxt --weights=weights.npz --output=net.onnx
      doppio import --model=net.onnx --output=back
      doppio import --model=net.onnx --output=plain --strict_caffe)");
  EXPECT_THAT(Output("doppio predict --model=back.prototxt --weights=back.caffemodel x.npy"),
              HasAll("cat", "a \"dog\""));
  EXPECT_THAT(ReadFile("plain.prototxt"), testing::Not(HasAll("class_name")));
}

TEST_F(CommandTest, AnArchiveIsNoInput) {
  EXPECT_THAT(Shell("doppio predict --model=deploy.prototxt weights.npz").err,
              HasAll("weights.npz is an archive", "numpy.save"));
}

TEST_F(CommandTest, ImportKeepsOtherFilesButNotItsOwnResultAgain) {
  const std::string definition = ReadFile("train.prototxt");
  Output(R"(echo trained >train.caffemodel
      doppio export --model=deploy.prototxt --weights=weights.npz --output=net.onnx
      doppio import --model=net.onnx --output=train
      doppio import --model=net.onnx --output=train)");
  EXPECT_EQ(Output("ls *~"), "train.caffemodel.~1~\ntrain.prototxt.~1~\n");
  EXPECT_EQ(ReadFile("train.prototxt.~1~"), definition);
  EXPECT_EQ(ReadFile("train.caffemodel.~1~"), "trained\n");
}

TEST_F(CommandTest, APipeIsNamedWhereItCannotBeRead) {
  for (const char* files : {"--weights=<(cat weights.npz) x.npy", "<(cat x.npy)"}) {
    EXPECT_THAT(Shell(std::string("doppio predict --model=deploy.prototxt ") + files).err,
                HasAll("this is a pipe"));
  }
}

}  // namespace
}  // namespace caffe
