// predict, on the detectors that do not end in SSD's DetectionOutput.
#include <cmath>

#include <nlohmann/json.hpp>

#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"
#include "io/image.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

const std::string kPredictBoxes = "doppio predict --model=net.prototxt --allow_fresh ";

// One cell with one anchor. With logits of 0, the box is the middle quarter, and scores 0.5 x 0.5.
constexpr char kOneCellYolo[] = R"(input: 'data' input_shape { dim: [1, 3, 8, 8] }
  layer { type: 'Convolution' bottom: 'data' top: 'grid' convolution_param { num_output: 7 kernel_size: 8 } }
  layer { type: 'Yolov3DetectionOutput' bottom: 'grid' top: 'found'
          yolov3_detection_output_param { num_classes: 2 num_box: 1 biases: [4, 4] mask: 0 anchors_scale: 8 } })";

TEST_F(ProgramTest, PredictNamesYolosClassesWithOrWithoutABackground) {
  WriteFileAtomically("net.prototxt", kOneCellYolo);
  WriteImage("a.png", Image(100, 200, 3));
  const std::string predict = kPredictBoxes + "a.png --threshold=0.2 --labels=names.txt";
  for (const char* const names :
       {"cat\ndog\n", "background\ncat\ndog\n", "item { name: 'cat' label: 1 }"}) {
    WriteFileAtomically("names.txt", names);
    EXPECT_THAT(Output(predict),
                HasAll("a.png: 1 detection\n    0.2500  cat, from (50, 25) to (150, 75)"));
  }
  WriteFileAtomically("names.txt", "cat\n");
  EXPECT_THAT(Shell(predict).err, HasAll("1 name, but the net has 2 classes"));
}

// Three regions of an input of 50 x 100, of which the first two overlap by 0.67. Scores and offsets
// are given too, and only pass through the pooled features. `width` counts a region's offsets.
void WriteRegionNet(int64_t width, const std::vector<float>& offsets) {
  const std::string columns = std::to_string(width);
  WriteFileAtomically("net.prototxt", R"(
    input: 'data' input_shape { dim: [1, 3, 50, 100] }
    input: 'rois' input_shape { dim: [3, 5] }
    input: 'logits' input_shape { dim: [3, 3] }
    input: 'deltas' input_shape { dim: [3, )" +
                                          columns + R"(] }
    layer { type: 'ROIPooling' bottom: 'data' bottom: 'rois' top: 'pooled' roi_pooling_param { pooled_h: 1 pooled_w: 1 } }
    layer { name: 'a' type: 'InnerProduct' bottom: 'pooled' top: 'a' inner_product_param { num_output: 3 } }
    layer { name: 'b' type: 'InnerProduct' bottom: 'pooled' top: 'b' inner_product_param { num_output: )" +
                                          columns + R"( } }
    layer { type: 'Eltwise' bottom: 'a' bottom: 'logits' top: 'cls_score' }
    layer { type: 'Softmax' bottom: 'cls_score' top: 'p' }
    layer { type: 'Reshape' bottom: 'p' top: 'cls_prob' reshape_param { shape { dim: [-1, 3] } } }
    layer { type: 'Eltwise' bottom: 'b' bottom: 'deltas' top: 'bbox_pred' })");
  WriteImage("a.png", Image(100, 200, 3));
  WriteNpy("rois.npy", Tensor::FromVector<float>({3, 5}, {0, 10, 10, 29.5, 19.5,  //
                                                          0, 14, 10, 33.5, 19.5,  //
                                                          0, 80, 30, 99.5, 49.5}));
  std::vector<float> logits = {0.1, 0.8, 0.1, 0.2, 0.7, 0.1, 0.05, 0.05, 0.9};
  for (float& logit : logits) {
    logit = std::log(logit);
  }
  WriteNpy("logits.npy", Tensor::FromVector({3, 3}, logits));
  WriteNpy("deltas.npy", Tensor::FromVector({3, width}, offsets));
}

const std::string kPredictRegions =
    kPredictBoxes + "--input=data=a.png,rois=rois.npy,logits=logits.npy,deltas=deltas.npy ";

TEST_F(ProgramTest, PredictDoesNotDecodeScoresThatArePooledOverTheRegions) {
  WriteFileAtomically("net.prototxt", R"(
    input: 'data' input_shape { dim: [1, 3, 64, 64] }
    input: 'im_info' input_shape { dim: [1, 3] }
    layer { name: 's' type: 'Convolution' bottom: 'data' top: 's' convolution_param { num_output: 2 kernel_size: 16 stride: 16 } }
    layer { name: 'o' type: 'Convolution' bottom: 'data' top: 'o' convolution_param { num_output: 4 kernel_size: 16 stride: 16 } }
    layer { type: 'Proposal' bottom: 's' bottom: 'o' bottom: 'im_info' top: 'rois' proposal_param { ratio: 1 scale: 1 min_size: 1 } }
    layer { type: 'ROIPooling' bottom: 's' bottom: 'rois' top: 'pooled' roi_pooling_param { pooled_h: 1 pooled_w: 1 } }
    layer { name: 'b' type: 'InnerProduct' bottom: 'pooled' top: 'offsets' inner_product_param { num_output: 4 } }
    layer { type: 'Permute' bottom: 'pooled' top: 'columns' permute_param { order: [2, 1, 0, 3] } }
    layer { type: 'Pooling' bottom: 'columns' top: 'best' pooling_param { global_pooling: true } }
    layer { type: 'Softmax' bottom: 'best' top: 'scores' })");
  WriteImage("a.png", Image(64, 64, 3));
  const auto outputs =
      nlohmann::json::parse(Output(kPredictBoxes + "--json a.png"))["items"][0]["outputs"];
  EXPECT_TRUE(outputs.contains("scores"));
  EXPECT_FALSE(outputs.contains("detections"));
}

TEST_F(ProgramTest, PredictDecodesEachClassesOwnOffsets) {
  const float twice = std::log(2.0F);
  WriteRegionNet(12, {9, 9, 9, 9, 0.1, 0, 0, twice, 9,   9, 9, 9,  //
                      9, 9, 9, 9, 0.1, 0, 0, twice, 9,   9, 9, 9,  //
                      9, 9, 9, 9, 9,   9, 9, 9,     0.5, 0, 0, 0});
  WriteFileAtomically("names.txt", "background\ncat\ndog\n");
  EXPECT_EQ(Output(kPredictRegions + "--labels=names.txt"),
            "detections:\n  a.png: 2 detections\n"
            "    0.9000  dog, from (180, 60) to (199, 99)\n"
            "    0.8000  cat, from (24, 10) to (64, 50)\n");
  EXPECT_THAT(Output(kPredictRegions + "--nms_threshold=0.7"), HasAll("3 detections"));
  EXPECT_THAT(Output(kPredictRegions + "--threshold=0.95"), HasAll("0 detections"));
  EXPECT_THAT(Shell(kPredictRegions + "--nms_threshold=30").err, HasAll("from 0 to 1"));

  const auto outputs =
      nlohmann::json::parse(Output(kPredictRegions + "--json"))["items"][0]["outputs"];
  EXPECT_EQ(outputs["detections"]["detections"][0]["box"], "[180, 60, 199, 99]"_json);
  EXPECT_EQ(outputs["cls_prob"]["shape"], "[3, 3]"_json);

  Output(kPredictRegions + "--output=y.npz");
  EXPECT_THAT(ReadNpz("y.npz"),
              testing::ElementsAre(testing::Key("bbox_pred"), testing::Key("cls_prob")));
  Output(kPredictRegions + "--output=drawn.png");
  const Image drawn = ReadImage("drawn.png", ColorMode::kGray);
  EXPECT_GT(drawn.row(40)[24], 0) << "the outline";
  EXPECT_EQ(drawn.row(40)[44], 0) << "inside the box";
}

TEST_F(ProgramTest, PredictDecodesOffsetsThatAllClassesShare) {
  WriteRegionNet(8, {9, 9, 9, 9, 0,    0.5,  0, 0,  //
                     9, 9, 9, 9, 0,    0.5,  0, 0,  //
                     9, 9, 9, 9, -0.5, -0.5, 0, 0});
  EXPECT_THAT(Output(kPredictRegions),
              HasAll("2 detections", "class 2, from (140, 40) to (180, 80)",
                     "class 1, from (20, 30) to (60, 50)"));
}

}  // namespace
}  // namespace caffe
