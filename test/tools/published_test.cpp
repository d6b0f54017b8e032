// predict and inspect, on the kinds of model that people publish.
#include <nlohmann/json.hpp>

#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"
#include "io/image.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "proto/caffe.pb.h"
#include "test/matchers.hpp"
#include "test/tools/small_files.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// A net in net.prototxt, with the input "data" of these sizes.
void WriteNet(const std::string& sizes, const std::string& layers) {
  WriteFileAtomically("net.prototxt",
                      "input: 'data' input_shape { dim: [" + sizes + "] }\n" + layers);
}

// Gray, with each pixel 10 times its column.
void WriteRamp(const std::string& path, int height, int width) {
  Image image(height, width, 1);
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    image.pixels[i] = 10 * (i % width);
  }
  WriteImage(path, image);
}

// Finds class 1, with a score of 0.75, in the middle quarter of every 8 x 8 input.
constexpr char kDetector[] = R"(
  layer { type: 'Pooling' bottom: 'data' top: 'cell' pooling_param { global_pooling: true } }
  layer { type: 'PriorBox' bottom: 'cell' bottom: 'data' top: 'priors' prior_box_param { min_size: 4 } }
  layer { name: 'a' type: 'InnerProduct' bottom: 'cell' top: 'offsets' inner_product_param { num_output: 4 } }
  layer { name: 'b' type: 'InnerProduct' bottom: 'cell' top: 'scores'
          inner_product_param { num_output: 2 bias_filler { value: 0.75 } } }
  layer { type: 'DetectionOutput' bottom: 'offsets' bottom: 'scores' bottom: 'priors' top: 'found'
          detection_output_param { num_classes: 2 nms_param {} } })";

const std::string kPredictNet = "doppio predict --model=net.prototxt --allow_fresh ";

TEST_F(ProgramTest, PredictResizesAndCrops) {
  WriteNet("1, 1, 2, 2", "");
  WriteRamp("a.png", 2, 4);
  const std::pair<std::string, std::vector<float>> first_rows[] = {
      {"", {5, 25}},
      {"--crop", {10, 20}},
      {"--resize=none --std=10", {0, 1, 2, 3}},
      {"--resize=1", {5, 25}},
      {"--resize=3x4", {0, 10, 20, 30}},
      {"--resize=3x4 --crop", {10, 20}},
  };
  for (const auto& [flags, row] : first_rows) {
    Output(kPredictNet + "'*.png' --output=y.npy " + flags);
    EXPECT_EQ(ReadNpy("y.npy").Slice(2, 0, 1).ToVector<float>(), row) << flags;
  }
}

TEST_F(ProgramTest, PredictGivesDetectionsInTheImagesPixels) {
  WriteNet("1, 3, 8, 8", kDetector);
  WriteImage("a.png", Image(100, 200, 3));
  WriteImage("b.png", Image(8, 8, 3));
  WriteFileAtomically("map.txt", "item { name: 'n' label: 1 display_name: 'cat' }");
  EXPECT_THAT(Output(kPredictNet + "a.png --labels=map.txt"),
              HasAll("a.png: 1 detection\n    0.7500  cat, from (50, 25) to (150, 75)"));
  EXPECT_THAT(Output(kPredictNet + "a.png --threshold=0.8"), HasAll("0 detections"));
  const auto items =
      nlohmann::json::parse(Output(kPredictNet + "a.png b.png --crop --json"))["items"];
  EXPECT_EQ(items[0]["outputs"]["found"]["detections"],
            R"([{"class": 1, "label": "class 1", "score": 0.75, "box": [75, 25, 125, 75]}])"_json);
  EXPECT_EQ(items[1]["outputs"]["found"]["detections"][0]["box"], "[2, 2, 6, 6]"_json);

  Output(kPredictNet + "a.png b.png a.png --batch_size=2 --output=y.npy");
  EXPECT_THAT(ReadNpy("y.npy").Slice(3, 0, 1).ToVector<float>(), ElementsAre(0, 1, 2));

  Output(kPredictNet + "a.png --output=drawn.png");
  const Image drawn = ReadImage("drawn.png", ColorMode::kGray);
  EXPECT_GT(drawn.row(50)[50], 0) << "the outline";
  EXPECT_GT(drawn.row(13)[50], 0) << "the caption";
  EXPECT_EQ(drawn.row(50)[100], 0) << "inside the box";
}

TEST_F(ProgramTest, PredictSavesImagesWithTheInputsPreparationUndone) {
  WriteNet("1, 3, 1, 2", "layer { type: 'Upsample' bottom: 'data' top: 'large' }");
  Image image(1, 2, 3);
  image.pixels = {10, 20, 30, 200, 210, 220};
  WriteImage("a.png", image);
  WriteImage("a.bmp", Image(3, 1, 3));
  Output(kPredictNet +
         "a.png a.bmp --resize=none --mean=1,50,99 --std=2,3,4 --channel_order=RGB --output=out/");
  const Image large = ReadImage("out/a.png");
  EXPECT_EQ(Resize(large, 1, 2).pixels, image.pixels);
  EXPECT_EQ(large.width, 4);
  EXPECT_EQ(ReadImage("out/a-2.png").height, 6);
  Output(kPredictNet + "a.png --output_range=0,510 --output=dark.png");
  EXPECT_EQ(ReadImage("dark.png").pixels[1], 10);
}

TEST_F(ProgramTest, PredictPaintsEachPixelsBestClass) {
  WriteNet("1, 2, 1, 2",
           "layer { type: 'ArgMax' bottom: 'data' top: 'a/b' argmax_param { axis: 1 } }");
  WriteNpy("x.npy", Tensor::FromVector<float>({1, 2, 1, 2}, {5, 0, 1, 2}));
  Output(kPredictNet + "x.npy --blobs=data,a/b --output=out/");
  EXPECT_THAT(ReadImage("out/0.data.png", ColorMode::kGray).pixels, ElementsAre(0, testing::Gt(0)));
  EXPECT_EQ(ReadImage("out/0.a_b.png").pixels, ReadImage("out/0.data.png").pixels);
}

TEST_F(ProgramTest, PredictGivesSilencedBlobsAndMakesImInfo) {
  WriteNet("1, 1, 6, 8",
           "input: 'im_info' input_shape { dim: [1, 3] } layer { type: 'Silence' bottom: 'im_info' "
           "bottom: 'data' }");
  WriteRamp("a.png", 2, 4);
  Output(kPredictNet + "a.png --resize=4 --output=y.npz");
  EXPECT_THAT(ReadNpz("y.npz").at("im_info").ToVector<float>(), ElementsAre(4, 8, 2));
  EXPECT_EQ(ReadNpz("y.npz").at("data").shape(), Shape({1, 1, 4, 8}));
}

TEST_F(ProgramTest, PredictKeepsImagesApartInANetForOne) {
  WriteNet(
      "1, 1, 2, 2",
      "layer { type: 'Reshape' bottom: 'data' top: 'y' reshape_param { shape { dim: [1, -1] } } }");
  WriteRamp("a.png", 2, 2);
  Output(kPredictNet + "a.png a.png --output=y.npy");
  EXPECT_EQ(ReadNpy("y.npy").shape(), Shape({2, 4}));
}

TEST_F(ProgramTest, PredictBlamesASizeThatTheNetCannotTake) {
  WriteNet(
      "1, 1, 2, 2",
      "layer { type: 'Reshape' bottom: 'data' top: 'y' reshape_param { shape { dim: [0, 4] } } }");
  WriteRamp("a.png", 2, 2);
  EXPECT_THAT(Shell(kPredictNet + "a.png --resize=3").err, HasAll("1 x 3 x 3", "add --crop"));
}

TEST_F(ProgramTest, PredictCountsABlankLabel) {
  WriteNet("1, 3, 8, 8", kDetector);
  WriteImage("a.png", Image(8, 8, 3));
  WriteFileAtomically("names.txt", "\ncat\r\n\n");
  EXPECT_THAT(Output(kPredictNet + "a.png --labels=names.txt"), HasAll("cat, from"));
  EXPECT_THAT(Shell(kPredictNet + "a.png --labels=<(echo cat)").err,
              HasAll("error: ", "background"));
}

TEST_F(ProgramTest, PredictGivesTheProposedRegions) {
  WriteNet("1, 3, 32, 32", R"(input: 'im_info' input_shape { dim: [1, 3] }
      layer { type: 'Convolution' bottom: 'data' top: 'a' convolution_param { num_output: 18 kernel_size: 16 stride: 16 } }
      layer { type: 'Concat' bottom: 'a' bottom: 'a' top: 'b' }
      layer { type: 'Proposal' bottom: 'a' bottom: 'b' bottom: 'im_info' top: 'rois' }
      layer { type: 'ROIPooling' bottom: 'a' bottom: 'rois' top: 'y' roi_pooling_param { pooled_h: 1 pooled_w: 1 } })");
  WriteImage("a.png", Image(32, 32, 3));
  Output(kPredictNet + "a.png --output=y.npz");
  EXPECT_EQ(ReadNpz("y.npz").at("rois").shape(), Shape({ReadNpz("y.npz").at("y").size(0), 5}));
}

TEST_F(ProgramTest, PredictSaysWhatIsWrongWithItsFlags) {
  WriteNet("1, 1, 2, 2", "layer { type: 'Flatten' bottom: 'data' top: 'flat' }");
  WriteRamp("a.png", 2, 4);
  WriteRamp("b.png", 3, 4);
  const std::pair<std::string, std::string> cases[] = {
      {"'*.jpg'", "no image matches"},
      {"a.png --resize=big", "--resize takes HEIGHTxWIDTH"},
      {"a.png --resize=1 --crop", "a.png: the image is 1 x 2 when 2 x 2 is to be cropped"},
      {"a.png --std=1,2", "one for each of the input's 1 channel"},
      {"a.png --threshold=50", "from 0 to 1"},
      {"a.png --output=y.png", "no result is an image"},
      {"a.png b.png --blobs=data --output=y.png", "Give a folder"},
      {"a.png --blobs=data --output=.", "would overwrite"},
      {"a.png b.png --resize=none --output=y.npz", "one array cannot hold"},
  };
  for (const auto& [words, message] : cases) {
    EXPECT_THAT(Shell(kPredictNet + words).err, HasAll("error: ", message)) << words;
  }
}

TEST_F(ProgramTest, PredictLoadsEarlyNVCaffeBatchNorm) {
  WriteNet("1, 2", "layer { name: 'bn' type: 'BatchNorm' bottom: 'data' top: 'y' }");
  NetParameter trained;
  LayerParameter& layer = *trained.add_layer();
  layer.set_name("bn");
  layer.set_type("BatchNorm");
  // The factor, the bias, the mean, the variance and a counter.
  for (const std::vector<float>& values :
       std::vector<std::vector<float>>{{2, -1}, {10, 20}, {1, 3}, {4, 1}, {7}}) {
    ToBlobProto(Tensor::FromVector({1, static_cast<int64_t>(values.size()), 1, 1}, values), {},
                layer.add_blobs());
  }
  WriteBinaryProto(trained, "net.caffemodel");
  WriteNpy("x.npy", Tensor::FromVector<float>({1, 2}, {5, 5}));
  Output(kPredictNet + "--weights=net.caffemodel x.npy --output=y.npy");
  EXPECT_TRUE(Agree(ReadNpy("y.npy"), Tensor::FromVector<float>({1, 2}, {14, 18}), 1e-5));
  EXPECT_THAT(Output("doppio inspect --weights=net.caffemodel"),
              HasAll("1 layer, 1 with weights", "BatchNorm  2, 2, 1, 2, 2"));
}

TEST_F(ProgramTest, CropOfTheOldForkLinesUpOnRequest) {
  WriteNet("1, 1, 1, 2", R"(
      layer { name: 'pad' type: 'Convolution' bottom: 'data' top: 'padded'
              convolution_param { num_output: 1 kernel_size: 1 pad: 3 weight_filler { value: 1 } } }
      layer { name: 'crop' type: 'Crop' bottom: 'padded' bottom: 'data' top: 'y' })");
  WriteNpy("x.npy", Tensor::FromVector<float>({1, 1, 1, 2}, {4, 5}));
  const std::string predict = kPredictNet + "x.npy --output=y.npy ";
  Output(predict);
  EXPECT_THAT(ReadNpy("y.npy").ToVector<float>(), ElementsAre(0, 0));
  Output(predict + "--fcn_crop");
  EXPECT_THAT(ReadNpy("y.npy").ToVector<float>(), ElementsAre(4, 5));

  WriteNet("1, 1, 1, 2", R"(layer { type: 'Upsample' bottom: 'data' top: 'large' }
      layer { type: 'Crop' bottom: 'large' bottom: 'data' top: 'y' })");
  EXPECT_THAT(Shell(predict + "--fcn_crop").err, HasAll("error: ", "no whole offset"));
}

TEST_F(ProgramTest, InspectListsAllThatIsMissing) {
  WriteNet("1, 3, 8, 8", R"(layer { name: 'a' type: 'Region' region_param { classes: 2 } }
      layer { name: 'b' type: 'Region' region_param {} }
      layer { name: 'c' type: 'Python' python_param { module: 'mine' layer: 'Thing' } }
      layer { name: 'd' type: 'DenseCRF' }
      layer { name: 'e' type: 'FocalLoss' include { phase: TRAIN } }
      layer { name: 'f' type: 'ReLU6' relu6_param { negative_slope: 0.1 } }
      layer { name: 'g' type: 'AnnotatedData' transform_param { noise_param {} } })");
  const Outcome outcome = Shell("doppio inspect --model=net.prototxt");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(
      outcome.err,
      HasAll("for 6 reasons", "negative_slope is set", "noise_param is set",
             "net.prototxt:2: LayerParameter has no field \"region_param\"",
             "(Region), and 1 other: unknown layer type \"Region\". It is from the ports of YOLO",
             "mine.Thing", ":5: layer \"d\"", "It is from DeepLab"));
}

TEST_F(ProgramTest, InspectDoesWithoutData) {
  const auto write = [](const std::string& transform) {
    WriteFileAtomically("net.prototxt",
                        "layer { type: 'Data' top: 'data' top: 'label' data_param { source: "
                        "'absent' batch_size: 7 } transform_param { " +
                            transform + " } }");
  };
  const auto blobs = [&](const std::string& flags) {
    return nlohmann::json::parse(
        Output("doppio inspect --model=net.prototxt --json " + flags))["blobs"];
  };
  write("crop_size: 9");
  EXPECT_EQ(blobs(""), R"({"data": [7, 3, 9, 9], "label": [7]})"_json);
  write("");
  EXPECT_EQ(blobs("--shape=data=2x1x5x4"), R"({"data": [2, 1, 5, 4], "label": [2]})"_json);
  const std::pair<std::string, std::string> failures[] = {
      {"", "absent"},
      {"", "--shape=data=7x"},
      {"--shape=dat=1", "are \"data\", \"label\""},
      {"--shape=data=0x1", "not \"data=0x1\""}};
  for (const auto& [flags, message] : failures) {
    EXPECT_THAT(Shell("doppio inspect --model=net.prototxt " + flags).err,
                HasAll("error: ", message));
  }
  write("crop_size: 9 force_color: true force_gray: true");
  EXPECT_THAT(Shell("doppio inspect --model=net.prototxt").err, HasAll("error: ", "Keep one"));
}

TEST_F(CommandTest, TrainRefusesAForksOptionThatItLacks) {
  EXPECT_THAT(
      Shell("echo 'larc: true' >>solver.prototxt; doppio train --solver=solver.prototxt").err,
      HasAll("error: solver.prototxt:", "larc is set. It is from NVCaffe"));
}

}  // namespace
}  // namespace caffe
