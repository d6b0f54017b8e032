// The forks' layers against OpenCV's importer where that has them, and else against worked values.
#include <cstdlib>

#include <fmt/format.h>

#include "io/arrays/npy.hpp"
#include "io/weights/binary_proto.hpp"
#include "test/io/scratch.hpp"
#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// Positive, since some are variances.
void RandomizeWeights(Net<float>* net, Random* random) {
  for (const auto& weight : net->params()) {
    weight->set_data(RandomTensor(weight->dims(), random, 0.5, 2));
  }
}

// OpenCV's schema lacks these two messages, but its layers find their options by name in any other.
string InOpenCVsSchema(string text) {
  for (const auto& [ours, theirs] : {std::pair<string, string>("interp_param", "prior_box_param"),
                                     {"shuffle_channel_param", "convolution_param"}}) {
    text.replace(text.find(ours), ours.size(), theirs);
  }
  return text;
}

TEST(ForkLayers, AgreeWithOpenCV) {
  const vector<string> rows = {
      "type: 'Permute' bottom: 'x' permute_param { order: 0 order: 3 order: 1 order: 2 }",
      "type: 'Normalize' bottom: 'x' norm_param { across_spatial: false channel_shared: false }",
      "type: 'Normalize' bottom: 'x' norm_param { across_spatial: true channel_shared: true }",
      "type: 'ReLU6' bottom: 'x'",
      "type: 'ShuffleChannel' bottom: 'x' shuffle_channel_param { group: 2 }",
      "type: 'Interp' bottom: 'x' interp_param { height: 8 width: 9 }",
      "type: 'BatchNorm' bottom: 'x' batch_norm_param { scale_bias: true }",
      "type: 'ConvolutionDepthwise' bottom: 'x' convolution_param { num_output: 6 group: 6 "
      "kernel_size: 3 }",
  };
  // One net runs them all, and joins their results.
  string text = "input: 'x' input_shape { dim: 1 dim: 6 dim: 5 dim: 4 }";
  string joined;
  for (size_t i = 0; i < rows.size(); ++i) {
    text += fmt::format(R"(layer {{ name: 'y{0}' top: 'y{0}' {1} }}
        layer {{ name: 'flat{0}' type: 'Flatten' bottom: 'y{0}' top: 'flat{0}' }})",
                        i, rows[i]);
    joined += fmt::format("bottom: 'flat{}' ", i);
  }
  text += fmt::format("layer {{ name: 'all' type: 'Concat' {} top: 'all' }}", joined);

  const auto net = MakeNet(text);
  Random random(1);
  RandomizeWeights(net.get(), &random);
  net->blob("x").set_data(RandomTensor({1, 6, 5, 4}, &random, -9, 9));
  net->Forward();
  NetParameter weights;
  net->ToProto(&weights);
  WriteBinaryProto(weights, ScratchPath("net.caffemodel"));
  WriteNpy(ScratchPath("in.npy"), net->blob("x").data_tensor());
  const string command =
      fmt::format("/usr/bin/python3 test/solvers/run_in_opencv.py '{}' '{}' '{}' '{}'",
                  ScratchFile("net.prototxt", InOpenCVsSchema(text)), ScratchPath("net.caffemodel"),
                  ScratchPath("in.npy"), ScratchPath("out.npy"));
  ASSERT_EQ(std::system(command.c_str()), 0) << command;

  const Tensor theirs = ReadNpy(ScratchPath("out.npy"));
  ASSERT_EQ(theirs.shape(), net->blob("all").dims());
  int64_t start = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Tensor ours = net->blob(fmt::format("flat{}", i)).data_tensor();
    EXPECT_TRUE(Agree(ours, theirs.Slice(1, start, ours.count()), 1e-5)) << rows[i];
    start += ours.count();
  }
}

TEST(ForkLayers, GiveWorkedValues) {
  const Tensor row = Floats({1, 1, 1, 3}, {0, 4, 12});
  const Tensor six = Floats({1, 6}, {0, 1, 2, 3, 4, 5});
  const struct {
    string definition;
    vector<Tensor> bottoms;
    Tensor top;
  } cases[] = {
      // OpenCV has Axpy, but scales the third bottom where SENet scales the second.
      {"type: 'Axpy'",
       {Floats({1, 1}, {2}), row, Floats(row.shape(), {1, 2, 3})},
       Floats(row.shape(), {1, 10, 27})},
      {"type: 'Interp' interp_param { zoom_factor: 2 }",
       {row},
       Floats({1, 1, 1, 5}, {0, 2, 4, 8, 12})},
      {"type: 'Interp' interp_param { shrink_factor: 2 }", {row}, Floats({1, 1, 1, 2}, {0, 12})},
      {"type: 'Interp' interp_param { height: 1 width: 6 align_corners: false }",
       {row},
       Floats({1, 1, 1, 6}, {0, 1, 3, 6, 10, 12})},
      {"type: 'Upsample' upsample_param { pad_out_h: true pad_out_w: true }",
       {row},
       Floats({1, 1, 1, 5}, {0, 0, 4, 4, 12})},
      {"type: 'Upsample' upsample_param { upsample_h: 2 upsample_w: 3 }",
       {row, Floats(row.shape(), {0, 5, 1})},
       Floats({1, 1, 2, 3}, {0, 12, 0, 0, 0, 4})},
      {"type: 'ShuffleChannel' shuffle_channel_param { group: 2 }",
       {six},
       Floats({1, 6}, {0, 3, 1, 4, 2, 5})},
      {"type: 'CropCenter' crop_center_param { crop_size: [0, 2] }", {six}, Floats({1, 2}, {2, 3})},
      {"type: 'Dropout' phase: TEST dropout_param { scale_train: false dropout_ratio: 0.25 }",
       {row},
       Floats(row.shape(), {0, 3, 9})},
      {"type: 'BN' bn_param { bn_mode: INFERENCE scale_filler { value: 2 } shift_filler { value: 1 "
       "} }",
       {row},
       Floats(row.shape(), {1, 9, 25})},
      {"type: 'BN' bn_param { frozen: true eps: 3 slope_filler { value: 3 } }",
       {row},
       Floats(row.shape(), {0, 6, 18})},
  };
  for (const auto& each : cases) {
    EXPECT_TRUE(Agree(LoneLayer(each.definition, each.bottoms).Forward(), each.top, 1e-6))
        << each.definition;
  }
}

TEST(Upsample, UndoesPoolingInEitherLayout) {
  const string text = R"(input: 'x' input_shape { dim: [2, 3, 5, 4] } force_backward: true
      layer { type: 'Pooling' bottom: 'x' top: 'small' top: 'mask' pooling_param { kernel_size: 2 stride: 2 } }
      layer { type: 'Upsample' bottom: 'small' bottom: 'mask' top: 'y' upsample_param { pad_out_h: true } })";
  for (const bool plan : {false, true}) {
    const auto net = MakeNet(text, plan);
    Random random(2);
    const Tensor x = RandomTensor({2, 3, 5, 4}, &random, 1, 2);
    net->blob("x").set_data(x);
    net->Forward();
    net->blob("y").set_diff(x);
    net->Backward();
    const vector<double> before = x.ToVector<double>();
    const vector<double> after = net->blob("y").data_tensor().ToVector<double>();
    EXPECT_EQ(std::count(after.begin(), after.end(), 0), 2 * 3 * (20 - 6));
    for (size_t i = 0; i < after.size(); ++i) {
      EXPECT_THAT(after[i], testing::AnyOf(0, before[i]));
    }
    EXPECT_TRUE(Agree(net->blob("x").diff_tensor(), net->blob("y").data_tensor(), 0));
  }
}

TEST(Upsample, RefusesAMaskFromALargerImage) {
  LoneLayer layer("type: 'Upsample'", {Floats({1, 1, 1, 1}, {1}), Floats({1, 1, 1, 1}, {4})});
  EXPECT_THAT([&] { layer.Forward(); }, FailsWith("position 4 is outside an image of 2 x 2"));
}

TEST(BatchNorm, WithScaleBiasKeepsRunningAverages) {
  LoneLayer layer(
      "type: 'BatchNorm' batch_norm_param { scale_bias: true moving_average_fraction: 0.75 }",
      {Floats({2, 1}, {1, 3})});
  layer.Forward();
  layer.Forward({Floats({2, 1}, {6, 6})});
  const float want[] = {3, 1.5, 1, 1, 0};
  for (int i = 0; i < 5; ++i) {
    EXPECT_FLOAT_EQ(layer.layer->blobs().at(i)->data_tensor().Item(), want[i]) << "weight " << i;
  }
}

TEST(BatchNorm, WithScaleBiasTakesParamsInEitherOrder) {
  const std::pair<vector<float>, vector<float>> rows[] = {
      {{2, 3, 0, 0}, {2, 3}}, {{2, 3, 0, 0, 0}, {2, 3}}, {{2, 3}, {2, 3}},
      {{0, 3, 0, 0}, {0, 3}}, {{0, 0, 0, 0}, {0, 0}},    {{0, 0, 0, 2, 3}, {2, 3}},
      {{0, 0, 0}, {1, 1}},    {{0, 0, 0, 0, 0}, {0, 0}}};
  for (const auto& [given, learned] : rows) {
    const auto net = MakeNet(fmt::format(
        "input: 'x' input_shape {{ dim: [2, 3] }} layer {{ type: 'BatchNorm' bottom: 'x' top: 'y' "
        "param {{ lr_mult: {} }} {} }}",
        fmt::join(given, " } param { lr_mult: "),
        given.size() > 3 ? "" : "batch_norm_param { scale_bias: true }"));
    EXPECT_THAT(net->params_lr(), testing::ElementsAre(0, 0, 0, learned[0], learned[1]))
        << testing::PrintToString(given);
  }
}

TEST(BatchNorm, TakesStatisticsBesideATotalOfZeroAsAverages) {
  for (const string phase : {"TEST", "TRAIN"}) {
    LoneLayer norm("type: 'BatchNorm' batch_norm_param { eps: 0 } phase: " + phase,
                   {Floats({2, 1}, {3, 7})});
    const auto& sums = norm.layer->blobs();
    sums[0]->set_data(Floats({1}, {5}));
    sums[1]->set_data(Floats({1}, {4}));
    EXPECT_TRUE(Agree(norm.Forward(), Floats({2, 1}, {-1, 1}), 1e-6)) << phase;
    EXPECT_EQ(sums[0]->data_tensor().Item(), 5) << phase;
  }
}

TEST(PriorBox, CutsSizesToWholePixels) {
  const auto priors = [](const string& sizes) {
    const Tensor image = Tensor::Full({1, 1, 2, 2}, ElementType::kFloat32, 0);
    return LoneLayer("type: 'PriorBox' prior_box_param { aspect_ratio: 2 " + sizes + " }",
                     {image, image})
        .Forward();
  };
  EXPECT_TRUE(
      Agree(priors("min_size: 35.84 max_size: 76.8"), priors("min_size: 35 max_size: 76"), 0));
}

TEST(BatchNorm, WithScaleBiasLearnsTheSameInAFusedStep) {
  const string learning =
      "layer { type: 'BatchNorm' bottom: 'x' top: 'y' batch_norm_param { scale_bias: true } }";
  for (const string follower :
       {"type: 'Scale' scale_param { bias_term: true }",
        "type: 'BatchNorm' batch_norm_param { scale_bias: true use_global_stats: true }"}) {
    vector<vector<Tensor>> gradients;
    for (const bool plan : {false, true}) {
      const auto net = MakeNet(
          fmt::format(R"(input: 'x' input_shape {{ dim: [2, 5, 3, 2] }} state {{ phase: TRAIN }} {}
          layer {{ bottom: 'y' top: 'y' {} }} layer {{ type: 'ReLU6' bottom: 'y' top: 'y' }})",
                      learning, follower),
          plan);
      EXPECT_EQ(net->steps().size() < net->layers().size(), plan);
      Random random(3);
      RandomizeWeights(net.get(), &random);
      net->blob("x").set_data(RandomTensor({2, 5, 3, 2}, &random));
      net->Forward();
      net->blob("y").set_diff(RandomTensor({2, 5, 3, 2}, &random));
      net->Backward();
      gradients.emplace_back();
      for (const auto& weight : net->params()) {
        gradients.back().push_back(weight->diff_tensor().Clone());
      }
    }
    for (size_t i = 0; i < gradients[0].size(); ++i) {
      EXPECT_TRUE(Agree(gradients[1][i], gradients[0][i], 1e-4)) << follower << ", weight " << i;
    }
  }
}

}  // namespace
}  // namespace caffe
