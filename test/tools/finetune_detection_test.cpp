// The command, from boxes to a detector in each form. test/detection has the parts.
#include <string>

#include <fmt/format.h>

#include "io/atomic_file.hpp"
#include "io/image.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

class FinetuneDetectorTest : public ProgramTest {
 protected:
  // A small net to start from, and in squares/, images with one blue square or one red.
  void SetUp() override {
    ProgramTest::SetUp();
    WriteFileAtomically("source.prototxt", R"(
      layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 32, 32] } }
              transform_param { scale: 0.01 } include { phase: TEST } }
      layer { name: "noise" type: "DummyData" top: "data" include { phase: TRAIN }
              dummy_data_param { shape { dim: [1, 3, 32, 32] } data_filler { type: "gaussian" } } }
      layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
              convolution_param { num_output: 16 kernel_size: 8 stride: 8
                                  weight_filler { type: "xavier" } } }
      layer { name: "pool" type: "Pooling" bottom: "conv" top: "pool"
              pooling_param { pool: AVE global_pooling: true } }
      layer { name: "fc" type: "InnerProduct" bottom: "pool" top: "fc"
              inner_product_param { num_output: 5 } }
      layer { name: "loss" type: "Reduction" bottom: "fc" top: "loss" loss_weight: 1
              include { phase: TRAIN } })");
    WriteFileAtomically("solver.prototxt", R"(
      net: "source.prototxt" max_iter: 1 base_lr: 0.001 lr_policy: "fixed" random_seed: 1
      snapshot_prefix: "source")");
    Output("doppio train --solver=solver.prototxt && mkdir squares");
    WriteFileAtomically("squares/classes.txt", "blue\nred\n");
    for (int i = 0; i < 30; ++i) {
      const int left = 2 * i;
      Image image(64, 96, 3);
      for (int pixel = 0; pixel < 32 * 32; ++pixel) {
        image.row(16 + pixel / 32)[3 * (left + pixel % 32) + 2 * (i % 2)] = 255;
      }
      WriteImage(fmt::format("squares/{}.png", i), image);
      WriteFileAtomically(fmt::format("squares/{}.txt", i),
                          fmt::format("{} {} 0.5 0.3333 0.5", i % 2, (left + 16) / 96.0));
    }
  }
};

TEST_F(FinetuneDetectorTest, NamesTheBoxesFromTheFolderAndFromOnnx) {
  EXPECT_THAT(Output("doppio finetune squares --output=run --size=32 --epochs=40 "
                     "--from=source.prototxt --weights=source_iter_1.caffemodel"),
              HasAll("detect 2 classes", "mAP = ", "mAP50 = "));
  // The square is from (30, 16) to (62, 48).
  for (const std::string model : {"run", "run/model.onnx"}) {
    EXPECT_THAT(Output("doppio predict squares/15.png --model=" + model),
                testing::ContainsRegex(R"(red, from \([23]., 1.\) to \([56]., [45].\))"));
  }
  EXPECT_THAT(Output("doppio test --model=run"), HasAll("mAP50 = "));
  Output("sed -i 's/\"blue\"/\"was\"/; s/\"red\"/\"blue\"/; s/\"was\"/\"red\"/' run/*val*.json");
  EXPECT_THAT(Shell("doppio test --model=run").err, HasAll("error: ", "\"red\" as the label 1"));
}

}  // namespace
}  // namespace caffe
