// What test/reference/forks cannot show of the forks for text and faces: worked values, what
// changes from pass to pass, and how their weights load.
#include "framework/net/weight_files.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "test/io/scratch.hpp"
#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// Scores of (steps, items, 4) whose best classes are those of `paths`, one for each item.
Tensor ScoresOfPaths(const vector<vector<int>>& paths) {
  const Shape shape = {static_cast<int64_t>(paths[0].size()), static_cast<int64_t>(paths.size()),
                       4};
  vector<float> scores(shape.count());
  for (int64_t step = 0; step < shape[0]; ++step) {
    for (int64_t item = 0; item < shape[1]; ++item) {
      scores[(step * shape[1] + item) * 4 + paths[item][step]] = 1;
    }
  }
  return Floats(shape, scores);
}

TEST(CTCGreedyDecoder, MergesRunsAndDropsBlanks) {
  const auto read = [](const string& options) {
    return LoneLayer("type: 'CTCGreedyDecoder' ctc_decoder_param { " + options + " }",
                     {ScoresOfPaths({{1, 1, 0, 1, 3}, {3, 0, 0, 0, 0}})})
        .Forward();
  };
  const auto rows = [](const vector<float>& labels) { return Floats({2, 5, 1, 1}, labels); };
  EXPECT_TRUE(Agree(read(""), rows({1, 1, 3, -1, -1, 3, -1, -1, -1, -1}), 0));
  EXPECT_TRUE(Agree(read("blank_index: -1"), rows({1, 0, 1, -1, -1, 0, -1, -1, -1, -1}), 0));
  EXPECT_TRUE(
      Agree(read("ctc_merge_repeated: false"), rows({1, 1, 1, 3, -1, 3, -1, -1, -1, -1}), 0));
}

TEST(CTCGreedyDecoder, WithLabelsGivesTwoAccuracies) {
  // It reads 1 2, 1 2 3, 2 and nothing. Those are 0, 1, 2 and 1 edits from the labels.
  LoneLayer decoder("type: 'CTCGreedyDecoder'",
                    {ScoresOfPaths({{1, 0, 2, 2}, {1, 2, 3, 0}, {0, 2, 0, 0}, {0, 0, 0, 0}}),
                     Floats({4, 3}, {1, 0, 2, 1, 3, -1, 3, 2, 1, 2, 0, 0})});
  const float error = (0 + 1.0 / 3 + 2.0 / 3 + 1) / 4;
  EXPECT_TRUE(Agree(decoder.Forward(), Floats({1, 2, 1, 1}, {1 - error, 0.25}), 1e-6));
}

TEST(WarpCTCLoss, StaysFiniteWhereAProbabilityIsTooSmallForFloat) {
  LoneLayer loss("type: 'WarpCTCLoss'", {Floats({1, 1, 2}, {500, -500}), Floats({1}, {1})});
  EXPECT_FLOAT_EQ(loss.Forward().Item(), 1000);
  EXPECT_TRUE(Agree(loss.Backward(), Floats({1, 1, 2}, {1, -1}), 1e-6));
}

TEST(WarpCTCLoss, NamesALabelThatIsNoClass) {
  LoneLayer loss("type: 'WarpCTCLoss'", {ScoresOfPaths({{1, 2, 3}}), Floats({1, 2}, {1, 4})});
  EXPECT_THAT([&] { loss.Forward(); }, FailsWith("the label at position 1 is 4"));
}

TEST(MarginInnerProduct, AnnealsLambdaToItsFloorAndResumes) {
  const string definition =
      "type: 'MarginInnerProduct' margin_inner_product_param { num_output: 2 type: DOUBLE "
      "base: 60 gamma: 1 lambda_min: 11 iteration: 1 }";
  const vector<Tensor> inputs = {Floats({1, 2}, {0, 0}), Floats({1}, {1})};
  const auto next_lambda = [](LoneLayer* margin) {
    EXPECT_TRUE(Agree(margin->Forward(), Floats({1, 2}, {0, 0}), 0, 1e-9));
    return margin->top[1]->data_tensor().Item();
  };
  LoneLayer first(definition, inputs, 2);
  EXPECT_EQ(next_lambda(&first), 20);
  EXPECT_EQ(next_lambda(&first), 15);
  StatePart state;
  first.layer->SaveState(&state);
  LoneLayer resumed(definition, inputs, 2);
  resumed.layer->RestoreState(state);
  EXPECT_EQ(next_lambda(&resumed), 12);
  EXPECT_EQ(next_lambda(&resumed), 11);
}

TEST(LabelSpecificAdd, AnnealsItsBiasInTrainingAndAddsNothingInTesting) {
  const string definition =
      "type: 'LabelSpecificAdd' label_specific_add_param { bias_base: -1 bias_gamma: 1 "
      "bias_power: -1 bias_min: -1.625 }";
  const vector<Tensor> inputs = {Floats({1, 2}, {3, 5}), Floats({1}, {1})};
  LoneLayer training(definition, inputs);
  for (const float score : {4.0, 3.5, 3.375}) {
    EXPECT_TRUE(Agree(training.Forward(), Floats({1, 2}, {3, score}), 0));
  }
  EXPECT_TRUE(Agree(LoneLayer(definition + " phase: TEST", inputs).Forward(), inputs[0], 0));
}

struct StoredLayer {
  string name;
  string type;
  vector<float> blobs;  // Each has one number.
};

NetParameter StoredNet(const vector<StoredLayer>& layers) {
  NetParameter net;
  for (const StoredLayer& stored : layers) {
    LayerParameter& layer = *net.add_layer();
    layer.set_name(stored.name);
    layer.set_type(stored.type);
    for (const float value : stored.blobs) {
      ToBlobProto(Floats({1}, {value}), {}, layer.add_blobs());
    }
  }
  return net;
}

Tensor ResultOf(Net<float>* net, const Tensor& x) {
  net->blob("x").set_data(x);
  net->Forward();
  return net->blob("y").data_tensor();
}

constexpr char kBareNormalize[] = R"(input: 'x' input_shape { dim: [1, 2] }
    layer { name: 'unit' type: 'Normalize' bottom: 'x' top: 'y' })";

TEST(Normalize, WithNoOptionsTakesItsFactorFromTheWeightsOrElseOne) {
  Net<float> net(ParseNet(kBareNormalize));
  const Tensor x = Floats({1, 2}, {3, 4});
  const string file = ScratchPath("net.caffemodel");
  WriteBinaryProto(StoredNet({{"unit", "Normalize", {10}}}), file);
  net.CopyTrainedLayersFrom(file);
  EXPECT_TRUE(Agree(ResultOf(&net, x), Floats({1, 2}, {6, 8}), 1e-6));

  NetParameter of_a_face_fork;
  of_a_face_fork.add_layer()->set_name("unit");
  WriteBinaryProto(of_a_face_fork, file);
  net.CopyTrainedLayersFrom(file);
  EXPECT_TRUE(Agree(ResultOf(&net, x), Floats({1, 2}, {0.6, 0.8}), 1e-6));
}

TEST(Normalize, KeepsASharedFactorThroughHdf5) {
  Net<float> net(ParseNet(R"(input: 'x' input_shape { dim: [1, 2] }
      layer { name: 'a' type: 'Normalize' bottom: 'x' top: 'y' param { name: 'shared' } }
      layer { name: 'b' type: 'Normalize' bottom: 'y' top: 'z' param { name: 'shared' } })"));
  net.params()[0]->mutable_cpu_data()[0] = 3;
  const string file = ScratchPath("net.h5");
  net.ToHDF5(file);
  net.CopyTrainedLayersFrom(file);
  EXPECT_EQ(net.params()[0]->cpu_data()[0], 3);
}

TEST(Normalize, HasNoFactorBesideTheLayersOfAFaceFork) {
  Net<float> net(ParseNet(string(kBareNormalize) + "layer { type: 'Flip' bottom: 'y' top: 'z' }"));
  EXPECT_THAT(net.params(), testing::IsEmpty());
  const string file = ScratchPath("ssd.caffemodel");
  WriteBinaryProto(StoredNet({{"unit", "Normalize", {10}}}), file);
  EXPECT_THAT([&] { net.CopyTrainedLayersFrom(file); }, FailsWith("\"unit\"", "`norm_param {}`"));
}

TEST(BatchNorm, WithScaleBiasTakesInTheScaleThatCaffeStoredAfterIt) {
  const auto net = MakeNet(R"(input: 'x' input_shape { dim: [1, 1] }
      layer { name: 'norm' type: 'BatchNorm' bottom: 'x' top: 'y'
              batch_norm_param { scale_bias: true } })");
  const StoredLayer norm = {"norm", "BatchNorm", {2, 8, 2}};
  const StoredLayer scale = {"scale", "Scale", {3, 1}};
  EXPECT_THAT(net->CopyTrainedLayersFrom(StoredNet({norm, scale})).unused, testing::IsEmpty());
  EXPECT_TRUE(Agree(ResultOf(net.get(), Floats({1, 1}, {5})), Floats({1, 1}, {7}), 1e-5));
  EXPECT_THAT(
      [&] {
        net->CopyTrainedLayersFrom(StoredNet({norm, {"relu", "ReLU", {}}, scale}));
      },
      FailsWith("three weight blobs", "scale_bias"));
}

TEST(NVCaffe, OptionsForSpeedChangeNoResult) {
  const auto net = MakeNet(R"(input: 'x' input_shape { dim: [1, 1, 1, 1] }
      layer { type: 'Convolution' bottom: 'x' top: 'y'
              convolution_param { num_output: 1 kernel_size: 1 weight_filler { value: 2 }
                                  cudnn_convolution_algo_seeker: GET } }
      layer { type: 'Dropout' bottom: 'y' top: 'y' dropout_param { engine: CAFFE } }
      layer { type: 'ImageData' top: 'images' include { phase: TRAIN }
              image_data_param { threads: 2 cache: true }
              transform_param { use_gpu_transform: true } })");
  EXPECT_EQ(ResultOf(net.get(), Floats({1, 1, 1, 1}, {3})).Item(), 6);
}

}  // namespace
}  // namespace caffe
