// Segmenters and detectors, as the commands show them.
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "io/arrays/npy.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "io/images/mask.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

class SegmenterTest : public ProgramTest {
 protected:
  // Three images of 4 x 8: blue, green and red on the right, and blue on the left. Their masks have
  // 0 for blue, 1 for green and 2 for red, but the last has 1 for its top row, and ignores the
  // next. The net's scores are the colours.
  void TrainOnHalves() const {
    for (int label = 0; label < 3; ++label) {
      Image image(4, 8, 3);
      Image mask(4, 8, 1);
      for (int pixel = 0; pixel < 32; ++pixel) {
        const int shown = pixel % 8 < 4 ? 0 : label;
        image.pixels[3 * pixel + shown] = 200;
        mask.pixels[pixel] = label < 2 || pixel >= 16 ? shown : pixel < 8 ? 1 : 255;
      }
      WriteImage(fmt::format("{}.png", label), image);
      WriteImage(fmt::format("{}_mask.png", label), mask);
    }
    WriteFileAtomically("list.txt", "0.png 0_mask.png\n1.png 1_mask.png\n2.png 2_mask.png\n");
    WriteFileAtomically("net.prototxt", R"(class_name: ["sea", "grass", "brick"]
      layer { type: "SegmentationData" top: ["data", "label"]
              segmentation_data_param { source: "list.txt" batch_size: 2 new_height: 4 new_width: 4 } }
      layer { name: "scores" type: "Scale" bottom: "data" top: "scores" }
      layer { type: "DiceLoss" bottom: ["scores", "label"] top: "loss" loss_param { ignore_label: 255 } }
      layer { type: "IoU" bottom: ["scores", "label"] top: "iou" accuracy_param { ignore_label: 255 } })");
    WriteFileAtomically("solver.prototxt", R"(net: "net.prototxt" base_lr: 0 lr_policy: "fixed"
      max_epochs: 1 test_interval_epochs: 1 snapshot_best: true snapshot_prefix: "run")");
    Output("doppio train --solver=solver.prototxt");
  }

  nlohmann::json Review() const {
    Output("doppio report run");
    const std::string page = ReadFile("report.html");
    const size_t start = page.find('\n', page.find("id=\"runs\""));
    const auto runs =
        nlohmann::json::parse(page.substr(start, page.find("</script>", start) - start));
    EXPECT_EQ(runs[0]["review"]["trouble"], "");
    return runs[0]["review"]["value"];
  }
};

// (28 / 30 + 8 / 12 + 4 / 6) / 3.
constexpr char kPooledIoU[] = "0.755556";

TEST_F(SegmenterTest, TestsPoolThePixelsOfAllImages) {
  TrainOnHalves();
  EXPECT_THAT(
      Output("doppio test --model=net.prototxt --weights=run_iter_2.caffemodel --each_once"),
      HasAll(std::string("iou = ") + kPooledIoU));
  EXPECT_THAT(Shell("doppio train --solver=solver.prototxt").err,
              HasAll(std::string("Best iou so far: ") + kPooledIoU));
}

TEST_F(SegmenterTest, PredictGivesMasksAtTheImagesSize) {
  TrainOnHalves();
  const std::string predict =
      "doppio predict --model=net.prototxt --weights=run_iter_2.caffemodel ";
  EXPECT_THAT(Output(predict + "1.png --output=masks/"),
              HasAll("1.png: a mask of 4 x 8", "50.00%  grass"));
  const Mask mask = ReadMask("masks/1.png");
  EXPECT_EQ(mask.values, ReadMask("1_mask.png").values);
  EXPECT_EQ(mask.palette.size(), 256);
  EXPECT_EQ(nlohmann::json::parse(
                Output(predict + "2.png --json"))["items"][0]["outputs"]["scores"]["areas"][1],
            R"({"class": 2, "label": "brick", "pixels": 16, "share": 0.5})"_json);
  Output(predict + "2.png --output=scores.npy");
  EXPECT_EQ(ReadNpy("scores.npy").shape(), Shape({1, 3, 4, 4}));

  Output(predict + "1.png --resize=4 --crop --output=cropped.png");
  const std::vector<uint32_t> cropped = ReadMask("cropped.png").values;
  EXPECT_THAT(std::vector(cropped.begin(), cropped.begin() + 8),
              testing::ElementsAre(255, 255, 0, 0, 1, 1, 255, 255));
  for (const char* as_image : {"--blobs=data", "--output_range=0,255"}) {
    Output(predict + as_image + " 1.png --output=image.png");
    EXPECT_EQ(ReadImage("image.png").width, 4) << as_image;
  }
}

TEST_F(SegmenterTest, TheReportHasEachClassAndTheWorstMasks) {
  TrainOnHalves();
  const nlohmann::json review = Review();
  EXPECT_EQ(review["kind"], "segmenter");
  EXPECT_EQ(review["images"], 3);
  EXPECT_EQ(review["classes"][1], "grass");
  EXPECT_EQ(review["pixels"][1]["actual"], 12);
  EXPECT_EQ(review["pixels"][1]["both"], 8);
  EXPECT_EQ(review["pixels"][2]["predicted"], 6);
  ASSERT_EQ(review["worst"].size(), 1);
  EXPECT_EQ(review["worst"][0]["file"], "2.png");
  EXPECT_EQ(review["worst"][0]["wrong"], 0.333333);
}

TEST_F(SegmenterTest, TheReportOfADetectorHasItsMissesAndFalseAlarms) {
  TrainOnHalves();
  WriteFileAtomically("list.txt", "0.png 0\n1.png 0\n");
  WriteFileAtomically("net.prototxt", R"(
    layer { type: "ImageData" top: ["data", "label"] image_data_param { source: "list.txt" batch_size: 2 } }
    layer { type: "Silence" bottom: ["data", "label"] }
    layer { name: "objects" type: "Parameter" top: "objects" parameter_param { shape { dim: [1, 1, 2, 8] } }
            blobs { shape { dim: [1, 1, 2, 8] } data: [0, 1, 0, 0, 0, 0.5, 0.5, 0,  1, 2, 0, 0, 0, 0.5, 0.5, 0] } }
    layer { name: "found" type: "Parameter" top: "found" parameter_param { shape { dim: [1, 1, 3, 7] } }
            blobs { shape { dim: [1, 1, 3, 7] } data: [0, 1, 0.9, 0, 0, 0.5, 0.5,
                    1, 1, 0.8, 0, 0, 0.5, 0.5,  1, 2, 0.1, 0.5, 0.5, 1, 1] } }
    layer { type: "Reduction" bottom: "found" top: "loss" loss_weight: 1 include { phase: TRAIN } }
    layer { type: "DetectionEvaluate" bottom: ["found", "objects"] top: "mAP" include { phase: TEST }
            detection_evaluate_param { num_classes: 3 } })");
  Output("rm -r run*; doppio train --solver=solver.prototxt");
  const nlohmann::json review = Review();
  EXPECT_EQ(review["kind"], "detector");
  EXPECT_EQ(review["metrics"], R"([{"name": "mAP", "byClass": [[1, 1], [2, 0]]}])"_json);
  ASSERT_EQ(review["worst"].size(), 1);
  EXPECT_EQ(review["worst"][0]["file"], "1.png");
  EXPECT_EQ(review["worst"][0]["objects"][0]["verdict"], "unmatched");
  EXPECT_EQ(
      review["worst"][0]["detections"],
      R"([{"box": [0, 0, 0.5, 0.5], "label": 1, "score": 0.8, "verdict": "unmatched"}])"_json);
}

}  // namespace
}  // namespace caffe
