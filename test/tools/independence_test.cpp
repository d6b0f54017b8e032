// An image's result never depends on the other images that `predict` is given.
#include <nlohmann/json.hpp>

#include "io/arrays/npy.hpp"
#include "io/atomic_file.hpp"
#include "io/image.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

class IndependenceTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Image image(2, 2, 1);
    image.pixels = {1, 2, 3, 4};
    WriteImage("a.png", image);
    image.pixels = {9, 7, 0, 5};
    WriteImage("b.png", image);
  }

  // From "x" to "y".
  static void WriteLayers(const std::string& layers, int batch = 1) {
    WriteFileAtomically("net.prototxt", "input: 'x' input_shape { dim: [" + std::to_string(batch) +
                                            ", 1, 2, 2] }" + layers);
  }

  const std::string predict_ = "doppio predict --model=net.prototxt --allow_fresh --seed=1 ";
};

TEST_F(IndependenceTest, WhateverTheLayers) {
  const auto layer = [](const std::string& text) {
    return "layer { bottom: 'x' top: 'y' " + text + " }";
  };
  for (const std::string& layers : std::vector<std::string>{
           layer("type: 'BatchNorm' batch_norm_param { use_global_stats: false }"),
           layer("type: 'BatchNorm' phase: TRAIN"),
           layer("type: 'Softmax' softmax_param { axis: -4 }"), layer("type: 'Reduction'"),
           layer("type: 'Permute' permute_param { order: [2, 1, 0, 3] }"),
           layer("type: 'Reshape' reshape_param { shape { dim: [2, -1] } }"),
           layer("type: 'Dropout' dropout_param { sample_weights_test: true }"),
           "layer { type: 'DummyData' top: 'go_on' dummy_data_param { shape { dim: [1, 1] } "
           "data_filler { value: 1 } } }" +
               layer("type: 'RNN' bottom: 'go_on' recurrent_param { num_output: 3 "
                     "weight_filler { type: 'gaussian' std: 0.1 } }")}) {
    WriteLayers(layers);
    Output(predict_ + "b.png --output=alone.npy;" + predict_ + "a.png b.png --output=both.npy");
    EXPECT_EQ(ReadNpy("both.npy").Slice(0, 1, 1).ToVector<float>(),
              ReadNpy("alone.npy").ToVector<float>())
        << layers;
  }
}

TEST_F(IndependenceTest, AReshapeMayRestateTheDeclaredBatch) {
  WriteLayers(
      "layer { type: 'Reshape' bottom: 'x' top: 'y' reshape_param { shape { dim: [4, -1] } } }", 4);
  Output(predict_ + "a.png b.png --output=y.npy");
  EXPECT_EQ(ReadNpy("y.npy").shape(), Shape({2, 4}));
}

TEST_F(IndependenceTest, AnArrayGoesInStepWithTheImagesOrWholeWithEach) {
  WriteLayers(R"(input: 'k' input_shape { dim: 1 }
      layer { type: 'Scale' bottom: 'x' bottom: 'k' top: 'y' scale_param { axis: 0 } })");
  for (const std::vector<float>& factors : {std::vector<float>{2, 3}, {3}}) {
    WriteNpy("k.npy", Tensor::FromVector({static_cast<int64_t>(factors.size())}, factors));
    Output(predict_ + "x=a.png x=b.png k=k.npy --output=y.npy");
    EXPECT_THAT(ReadNpy("y.npy").Slice(0, 1, 1).ToVector<float>(),
                testing::ElementsAre(27, 21, 0, 15));
  }
}

TEST_F(IndependenceTest, AnInputWithNoShapeTakesEachImagesSize) {
  WriteFileAtomically("net.prototxt", "layer { type: 'Input' top: 'x' }");
  WriteImage("wide.png", Image(1, 5, 3));
  const auto items = nlohmann::json::parse(Output(predict_ + "a.png wide.png --json"))["items"];
  EXPECT_EQ(items[1]["outputs"]["x"]["shape"], "[1, 3, 1, 5]"_json);
}

TEST_F(IndependenceTest, ARepeatedNameNeverTakesThatOfAnotherImage) {
  WriteLayers("");
  Output("cp b.png a-2.png;" + predict_ + "a.png a.png a-2.png --output=out/");
  EXPECT_EQ(ReadImage("out/a-2.png").pixels, ReadImage("b.png").pixels);
  EXPECT_EQ(ReadImage("out/a-3.png").pixels, ReadImage("a.png").pixels);
}

}  // namespace
}  // namespace caffe
