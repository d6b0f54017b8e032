#include "io/text/upgrade.hpp"

#include <utility>
#include <vector>

#include "io/prototxt.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

struct UpgradeCase {
  const char* name;
  const char* old;
  const char* current;
};

const std::vector<UpgradeCase> kUpgradeCases = {
    {"input_dim",
     "input: ['a', 'b'] input_dim: [1, 2, 3, 4, 5, 6, 7, 8] layer { name: 'c' } layer { name: 'd' "
     "}",
     R"(layer { name: 'input' type: 'Input' top: ['a', 'b']
                input_param { shape { dim: [1, 2, 3, 4] } shape { dim: [5, 6, 7, 8] } } }
        layer { name: 'c' } layer { name: 'd' })"},
    {"input_shape", "input: 'a' input_shape { dim: 3 }",
     "layer { name: 'input' type: 'Input' top: 'a' input_param { shape { dim: 3 } } }"},
    {"input with no shape", "input: 'a' layer { name: 'b' }", "layer { name: 'b' }"},
    {"BatchNorm",
     R"(layer { type: 'BatchNorm' param { name: 'a' lr_mult: 1 } param {} param {} }
        layer { type: 'BatchNorm' param { lr_mult: 1 } })",
     R"(layer { type: 'BatchNorm' param { name: 'a' lr_mult: 0 decay_mult: 0 }
                param { lr_mult: 0 decay_mult: 0 } param { lr_mult: 0 decay_mult: 0 } }
        layer { type: 'BatchNorm' param { lr_mult: 1 } })"},
    {"V1",
     R"(layers { name: 'a' type: INNER_PRODUCT bottom: 'x' top: 'y' param: 'w' blobs { num: 1 }
                 blob_share_mode: PERMISSIVE blobs_lr: [1, 2] weight_decay: 3 loss_weight: 4
                 include { phase: TEST } inner_product_param { num_output: 5 } }
        layers { type: SOFTMAX_LOSS exclude { stage: 's' } loss_param { ignore_label: 1 } })",
     R"(layer { name: 'a' type: 'InnerProduct' bottom: 'x' top: 'y' blobs { num: 1 } loss_weight: 4
                param { name: 'w' share_mode: PERMISSIVE lr_mult: 1 decay_mult: 3 }
                param { lr_mult: 2 } include { phase: TEST } inner_product_param { num_output: 5 } }
        layer { type: 'SoftmaxWithLoss' exclude { stage: 's' } loss_param { ignore_label: 1 } })"},
    {"transformation",
     R"(layers { type: DATA data_param { source: 's' scale: 2 mean_file: 'm' } }
        layers { type: IMAGE_DATA image_data_param { crop_size: 3 } }
        layers { type: WINDOW_DATA window_data_param { mirror: true } })",
     R"(layer { type: 'Data' data_param { source: 's' } transform_param { scale: 2 mean_file: 'm' } }
        layer { type: 'ImageData' image_data_param {} transform_param { crop_size: 3 } }
        layer { type: 'WindowData' window_data_param {} transform_param { mirror: true } })"},
    {"V0 with padding",
     R"(layers { bottom: 'x' top: 'p' layer { name: 'p' type: 'padding' pad: 2 } }
        layers { bottom: 'p' top: 'c'
                 layer { name: 'c' type: 'conv' num_output: 4 kernelsize: 3 stride: 2 group: 2
                         biasterm: false weight_filler { std: 0.01 } blobs_lr: 1 weight_decay: 2 } }
        layers { bottom: 'c' top: 'p' layer { type: 'pool' pool: AVE kernelsize: 3 stride: 2 } }
        layers { bottom: 'p' layer { type: 'lrn' local_size: 3 alpha: 1e-4 beta: 0.7 k: 2 } })",
     R"(layer { name: 'c' type: 'Convolution' bottom: 'x' top: 'c' param { lr_mult: 1 decay_mult: 2 }
                convolution_param { num_output: 4 kernel_size: 3 stride: 2 group: 2 pad: 2
                                    bias_term: false weight_filler { std: 0.01 } } }
        layer { type: 'Pooling' bottom: 'c' top: 'p'
                pooling_param { pool: AVE kernel_size: 3 stride: 2 } }
        layer { type: 'LRN' bottom: 'p' lrn_param { local_size: 3 alpha: 1e-4 beta: 0.7 k: 2 } })"},
    {"V0 data",
     R"(layers { layer { type: 'images' source: 'é "s"' batchsize: 2 shuffle_images: true scale: 0.1
                         meanfile: 'm' cropsize: 3 mirror: true new_height: 4 new_width: 5 } }
        layers { layer { type: 'window_data' det_fg_threshold: 0.1 det_bg_threshold: 0.2
                         det_fg_fraction: 0.3 det_context_pad: 4 det_crop_mode: 'square' } }
        layers { layer { type: 'hdf5_output' hdf5_output_param { file_name: 'f' } } })",
     R"(layer { type: 'ImageData' transform_param { scale: 0.1 mean_file: 'm' crop_size: 3 mirror: true }
                image_data_param { source: 'é "s"' batch_size: 2 shuffle: true new_height: 4
                                   new_width: 5 } }
        layer { type: 'WindowData'
                window_data_param { fg_threshold: 0.1 bg_threshold: 0.2 fg_fraction: 0.3
                                    context_pad: 4 crop_mode: 'square' } }
        layer { type: 'HDF5Output' hdf5_output_param { file_name: 'f' } })"},
};

TEST(UpgradeNet, GivesTheCurrentSpellingOnceOrTwice) {
  for (const UpgradeCase& row : kUpgradeCases) {
    NetParameter current;
    ParsePrototxt(row.current, &current);
    NetParameter net = ParseNet(row.old);
    EXPECT_EQ(ToPrototxt(net), ToPrototxt(current)) << row.name;
    UpgradeNet(&net);
    EXPECT_EQ(ToPrototxt(net), ToPrototxt(current)) << row.name;
  }
}

TEST(UpgradeNet, RefusesWhatHasNoMeaning) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"layer {}\nlayers {}", "n:2: the net has both"},
      {"\ninput: 'a' input_dim: 1",
       "n:2: the net has 1 input, and so needs 4 input_dims, but has 1."},
      {"input: ['a', 'b'] input_shape {}", "needs 2 input_shapes"},
      {"layers { layer { type: 'convv' } }",
       R"(n:1: the format of 2013 has no layer type "convv")"},
      {"layers { bottom: 'x' top: 'p' layer { type: 'padding' } }\n"
       "layers { bottom: 'p' layer { name: 'r' type: 'relu' } }",
       R"(n:2: layer "r" (relu) reads the padding layer)"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { ParseNet(row.first, "n"); }, FailsWith(row.second));
  }
}

TEST(UpgradeNet, ReportsAnOptionThatItDrops) {
  NetParameter net;
  ParsePrototxt("layers { layer { type: 'relu' stride: 2 } }", &net);
  EXPECT_FALSE(UpgradeV0Layers(&net));
  EXPECT_EQ(net.ShortDebugString(), "layers { type: RELU }");
}

TEST(UpgradeNet, HasANameForEveryOldType) {
  const auto& types = *V1LayerParameter::LayerType_descriptor();
  for (int i = 1; i < types.value_count(); ++i) {
    const int type = types.value(i)->number();
    EXPECT_STRNE(UpgradeV1LayerType(static_cast<V1LayerParameter::LayerType>(type)), "");
  }
}

TEST(UpgradeNet, GivesUpsampleTheDefaultOfItsFork) {
  const std::string upsample = "layer { type: 'Upsample' bottom: 'x' top: 'y' }";
  EXPECT_EQ(ParseNet(upsample).layer(0).upsample_param().scale(), 2);
  const NetParameter yolo = ParseNet(upsample + "layer { type: 'Yolov3DetectionOutput' }");
  EXPECT_EQ(yolo.layer(0).upsample_param().scale(), 1);
}

TEST(UpgradeNet, KeepsTheSizeInDarknetsPoolingUnlessToldNotTo) {
  const auto pad_after = [](const std::string& options) {
    return ParseNet(
               "layer { type: 'Mish' bottom: 'x' top: 'x' } layer { type: 'Pooling' bottom: "
               "'x' top: 'y' pooling_param { kernel_size: 2 " +
               options + " } }")
        .layer(1)
        .pooling_param()
        .pad_b();
  };
  EXPECT_EQ(pad_after(""), 1);
  EXPECT_EQ(pad_after("pad_r: 0"), 0);
  EXPECT_EQ(pad_after("stride: 2"), 0);
}

TEST(UpgradeNet, TakesDarknetsPoolingOnlyWhereCaffesCannotFit) {
  const auto pads = [](const std::string& halving, const std::string& after) {
    return ParseNet(
               "layer { type: 'Pooling' bottom: 'x' top: 'a' pooling_param { stride: 2 " + halving +
               " } }"
               "layer { type: 'Pooling' bottom: 'a' top: 'b' pooling_param { kernel_size: 2 } }"
               "layer { bottom: 'b' top: 'c' " +
               after +
               " }"
               "layer { type: 'Upsample' bottom: 'c' top: 'd' }"
               "layer { type: 'Concat' bottom: 'd' bottom: 'x' top: 'y' }")
        .layer(1)
        .pooling_param()
        .has_pad_b();
  };
  EXPECT_TRUE(pads("kernel_size: 2", "type: 'ReLU'"));
  EXPECT_FALSE(pads("kernel_size: 3 pad: 1", "type: 'ReLU'"));
  EXPECT_FALSE(pads("kernel_size: 2", "type: 'Crop' bottom: 'a'"));
  EXPECT_FALSE(
      pads("kernel_size: 2", "type: 'Pooling' pooling_param { kernel_size: 2 stride: 2 }"));
}

TEST(UpgradeNet, RefusesAnOptionThatC3dLacks) {
  EXPECT_THAT(
      [] {
        ParseNet("layers { name: 'c' type: CONVOLUTION3D convolution_param { dilation: 2 } }");
      },
      FailsWith("\"c\"", "dilation"));
}

TEST(ParseNet, ReadsPoolingsRepeatedSizesAsLists) {
  const NetParameter net = ParseNet(R"(layer {
      name: "pooling_param { pad pad }"
      pooling_param: < kernel_size: 1  # stride: 3 }
                       kernel_size: 2 stride: 2 pad: [0, 1] > })");
  EXPECT_EQ(net.layer(0).name(), "pooling_param { pad pad }");
  EXPECT_EQ(net.layer(0).pooling_param().ShortDebugString(),
            "stride: 2 kernel_sizes: 1 kernel_sizes: 2 pads: 0 pads: 1");
}

TEST(UpgradeSolver, RespellsTheType) {
  EXPECT_EQ(ToPrototxt(ParseSolver("solver_type: RMSPROP")), "type: \"RMSProp\"\n");
  EXPECT_THAT([] { ParseSolver("solver_type: SGD type: 'Adam'"); }, FailsWith("both type and"));
}

TEST(UpgradeSolver, UpgradesTheNetsInside) {
  const SolverParameter solver =
      ParseSolver("train_net_param { layers { type: RELU } } test_net_param { layers {} }");
  EXPECT_EQ(solver.train_net_param().layer(0).type(), "ReLU");
  EXPECT_EQ(solver.test_net_param(0).layer_size(), 1);
}

}  // namespace
}  // namespace caffe
