#include "builder/nodes.hpp"
#include "exchange/export/export.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"
#include "test/models/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

std::string ImageInput(int size) {
  const std::string side = std::to_string(size);
  return "layer { name: 'data' type: 'Input' top: 'data' input_param { shape { dim: [1, 3, " +
         side + ", " + side + "] } } }\n";
}

std::string LayerText(const std::string& type, const std::string& name, const std::string& bottom,
                      const std::string& options = "") {
  return "layer { name: '" + name + "' type: '" + type + "' bottom: '" + bottom + "' top: '" +
         name + "' " + options + " }\n";
}

std::string ConvText(const std::string& name, const std::string& bottom, int outputs, int stride) {
  return LayerText("Convolution", name, bottom,
                   "convolution_param { kernel_size: 3 pad: 1 weight_filler { type: 'xavier' } "
                   "num_output: " +
                       std::to_string(outputs) + " stride: " + std::to_string(stride) + " }");
}

std::string MatrixText(const std::string& name, const std::string& bottom, int outputs) {
  return LayerText("InnerProduct", name, bottom,
                   "inner_product_param { num_output: " + std::to_string(outputs) + " }");
}

// From 16 x 16 to "b", which is 6 x 4 x 4.
std::string TwoStages() { return ConvText("a", "data", 4, 2) + ConvText("b", "a", 6, 2); }

std::string FreshWeightsOf(const std::string& definition,
                           const std::string& name = "net.caffemodel") {
  NetParameter weights;
  Net<float>(ParseNet(definition)).ToProto(&weights);
  WriteBinaryProto(weights, ScratchPath(name));
  return ScratchPath(name);
}

std::unique_ptr<Pretrained> ModelOf(const std::string& definition) {
  return ReadPretrained(ScratchFile("net.prototxt", definition), FreshWeightsOf(definition));
}

std::string AsOnnx(NetParameter whole) {
  whole.clear_preprocessing();
  Net<float> net(whole);
  return ScratchFile("model.onnx", ExportOnnx(&net, {}).SerializeAsString());
}

Shape PooledShapeOf(const Backbone& backbone) {
  return NetOf(backbone)->blob(backbone.pooled).dims();
}

TEST(NetFiles, AnOnnxFileGivesTheFeaturesThatItsFolderDoes) {
  for (const char* sample : {"timm_resnet", "timm_resnext", "vit"}) {
    const auto folder = ReadPretrained(kModelSamples + sample);
    const auto file = ReadPretrained(AsOnnx(folder->Whole()));
    for (const Features features : {Features::kPooled, Features::kMaps}) {
      const Backbone want = folder->WithoutHead(32, features);
      const Backbone got = file->WithoutHead(32, features);
      const auto output_of = [&](const Backbone& backbone) {
        const Tensor images = CaseOf(sample, 0, "in").at("pixel_values");
        return OutputsFor({{backbone.input, images}}, NetOf(backbone).get()).begin()->second;
      };
      EXPECT_EQ(got.is_transformer, want.is_transformer) << sample;
      EXPECT_EQ(MapsIn(got), MapsIn(want)) << sample;
      EXPECT_TRUE(Agree(output_of(got), output_of(want), 5e-5)) << sample;
      EXPECT_TRUE(got.levels.rgb());
      EXPECT_THAT(got.levels.mean_value(), ElementsAre(123.675F, 116.28F, 103.53F));
    }
  }
}

TEST(NetFiles, AnOnnxFileOfAnySizeKeepsTheSizeAndTheLevelsOfItsTraining) {
  Net<float> net(ReadPretrained(kModelSamples + "timm_resnet")->Whole());
  const auto model =
      ReadPretrained(ScratchFile("model.onnx", ExportOnnx(&net, {}).SerializeAsString()));
  EXPECT_EQ(model->usual_size(), 32);
  EXPECT_THAT(model->WithoutHead(32, Features::kPooled).levels.mean_value(),
              ElementsAre(102, 127.5, 153));
}

TEST(NetFiles, AnImportedOperatorOnWeightsAloneGetsNoBottomInAGraph) {
  const NetParameter constant = ParseNet(R"(layer { name: 'k' type: 'Operator' top: 'k'
      operator_param { op: 'Identity' weight { input: 0 dim: 2 } } })");
  const builder::Graph graph = builder::Input({1, 2}) << builder::AnyLayer(constant.layer(0));
  EXPECT_THAT(graph.Definition().layer(1).bottom(), testing::IsEmpty());
}

TEST(NetFiles, HiddenMatricesFixTheSizeOfPooledFeaturesButNotOfMaps) {
  const auto model = ModelOf(ImageInput(16) + TwoStages() + MatrixText("fc1", "b", 7) +
                             MatrixText("fc2", "fc1", 3) + LayerText("Softmax", "prob", "fc2"));
  const Backbone pooled = model->WithoutHead(64, Features::kPooled);
  EXPECT_EQ(pooled.size, 16);
  EXPECT_EQ(pooled.pooled, "fc1");
  EXPECT_FALSE(pooled.levels.rgb());
  EXPECT_THAT(pooled.levels.mean_value(), ElementsAre(104, 117, 123));
  EXPECT_THAT(MapsIn(model->WithoutHead(64, Features::kMaps)),
              ElementsAre("4 x 32 x 32 / 2", "6 x 16 x 16 / 4"));
}

TEST(NetFiles, PoolingOverAWholeMapBecomesGlobal) {
  const std::string pooling = "pooling_param { pool: AVE kernel_size: 4 }";
  const Backbone backbone =
      ModelOf(ImageInput(16) + TwoStages() + LayerText("Pooling", "pool", "b", pooling) +
              MatrixText("fc", "pool", 3))
          ->WithoutHead(40, Features::kPooled);
  EXPECT_EQ(backbone.size, 40);
  EXPECT_EQ(PooledShapeOf(backbone), (Shape{2, 6}));
}

TEST(NetFiles, AConvolutionIsTheClassifierUnlessItIsOnAResidualBranch) {
  const std::string global = "pooling_param { pool: AVE global_pooling: true }";
  const std::string start = ImageInput(16) + TwoStages();
  const Backbone squeezed =
      ModelOf(start + ConvText("c", "b", 9, 1) + LayerText("Pooling", "pool", "c", global))
          ->WithoutHead(16, Features::kPooled);
  EXPECT_EQ(PooledShapeOf(squeezed), (Shape{2, 6}));
  EXPECT_FALSE(NetOf(squeezed)->has_layer("c"));
  const Backbone headless =
      ModelOf(start + ConvText("c", "b", 6, 1) + LayerText("Eltwise", "sum", "c", "bottom: 'b'") +
              LayerText("Pooling", "pool", "sum", global))
          ->WithoutHead(16, Features::kPooled);
  EXPECT_TRUE(NetOf(headless)->has_layer("c"));
}

TEST(NetFiles, ATrainingNetNeedsNoDataAndLosesItsOtherHeads) {
  const std::string body = TwoStages() + MatrixText("side", "a", 3) + MatrixText("fc", "b", 3);
  const std::string training = R"(
      layer { name: 'data' type: 'Data' top: 'data' top: 'label' include { phase: TRAIN }
              data_param { source: 'absent' batch_size: 8 } }
      layer { name: 'data' type: 'Data' top: 'data' top: 'label' include { phase: TEST }
              data_param { source: 'absent' batch_size: 4 }
              transform_param { crop_size: 16 mean_value: [1, 2, 3] scale: 0.5 } })" +
                               body + LayerText("SoftmaxWithLoss", "loss", "fc", "bottom: 'label'");
  const auto model = ReadPretrained(ScratchFile("train.prototxt", training),
                                    FreshWeightsOf(ImageInput(16) + body));
  EXPECT_EQ(model->usual_size(), 16);
  EXPECT_EQ(Net<float>(model->Whole()).blob("data").dims(), (Shape{1, 3, 16, 16}));
  const Backbone backbone = model->WithoutHead(16, Features::kMaps);
  EXPECT_EQ(backbone.net.layer_size(), 2);
  EXPECT_EQ(backbone.levels.ShortDebugString(),
            "scale: 0.5 mean_value: 1 mean_value: 2 mean_value: 3");
}

TEST(NetFiles, DeployedBatchNormalisationFollowsThePhaseAgain) {
  const std::string definition =
      ImageInput(16) + TwoStages() +
      LayerText("BatchNorm", "bn", "b", "batch_norm_param { use_global_stats: true }");
  NetParameter weights;
  ReadBinaryProto(FreshWeightsOf(definition), &weights);
  auto& sums = *weights.mutable_layer()->rbegin()->mutable_blobs();
  ToBlobProto(Tensor::Full({6}, ElementType::kFloat32, 2000), {}, sums.Mutable(0));
  ToBlobProto(Tensor::Full({6}, ElementType::kFloat32, 4000), {}, sums.Mutable(1));
  ToBlobProto(Tensor::Full({1}, ElementType::kFloat32, 1000), {}, sums.Mutable(2));
  WriteBinaryProto(weights, ScratchPath("net.caffemodel"));
  const Backbone backbone =
      ReadPretrained(ScratchFile("net.prototxt", definition), ScratchPath("net.caffemodel"))
          ->WithoutHead(16, Features::kMaps);
  const NamedTensors zeros = {{"data", Tensor::Full({2, 3, 16, 16}, ElementType::kFloat32, 0)}};
  EXPECT_TRUE(Agree(OutputsFor(zeros, NetOf(backbone).get()).at("bn"),
                    Tensor::Full({2, 6, 4, 4}, ElementType::kFloat32, -1)));
  const auto training = NetOf(backbone, TRAIN);
  for (int step = 0; step < 50; ++step) {
    OutputsFor(zeros, training.get());
  }
  const auto& moved = training->layer_by_name("bn")->blobs();
  EXPECT_LT(moved[0]->cpu_data()[0] / moved[2]->cpu_data()[0], 0.02);  // From 2.
}

TEST(NetFiles, AFinetunedFolderLosesItsHead) {
  const std::string deploy = ImageInput(16) + TwoStages() + ConvText("head.lateral", "a", 5, 1) +
                             ConvText("head.scores", "head.lateral", 5, 1);
  ScratchFile("deploy.prototxt", deploy);
  std::filesystem::remove(ScratchPath("best.caffemodel"));
  EXPECT_THAT([] { ReadPretrained(ScratchPath()); }, FailsWith("no best.caffemodel"));
  FreshWeightsOf(deploy, "best.caffemodel");
  const auto model = ReadPretrained(ScratchPath());
  EXPECT_THAT(MapsIn(model->WithoutHead(32, Features::kMaps)),
              ElementsAre("4 x 16 x 16 / 2", "6 x 8 x 8 / 4"));
  EXPECT_EQ(PooledShapeOf(model->WithoutHead(32, Features::kPooled)), (Shape{2, 6}));
}

TEST(NetFiles, WhatCannotBeABackboneSaysWhy) {
  const std::string path = ScratchFile("net.prototxt", ImageInput(16) + TwoStages());
  const auto cutting = [](const std::string& source, const std::string& weights) {
    return [=] { ReadPretrained(source, weights)->WithoutHead(16, Features::kMaps); };
  };
  EXPECT_THAT(cutting(path, ""), FailsWith(path, "no weights for layer \"a\""));
  const std::string partial = FreshWeightsOf(ImageInput(16) + ConvText("a", "data", 4, 2));
  EXPECT_THAT(cutting(path, partial), FailsWith(path, "no weights for layer \"b\""));
  EXPECT_THAT(cutting(partial, ""), FailsWith("holds only weights"));
  EXPECT_THAT(cutting(kModelSamples + "vit", partial), FailsWith("its own weights"));
  EXPECT_THAT(cutting(AsOnnx(ReadPretrained(kModelSamples + "bert")->Whole()), ""),
              FailsWith("model.onnx", "no model of images"));
}

}  // namespace
}  // namespace caffe
