#include <numeric>

#include <nlohmann/json.hpp>

#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/image.hpp"
#include "test/matchers.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

// net.prototxt draws its own batches, and net_iter_1.caffemodel has weights for it.
class PrecisionTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    WriteFileAtomically("net.prototxt", R"(
      layer { name: "in" type: "DummyData" top: "x"
              dummy_data_param { shape { dim: [64, 3, 4, 4] } data_filler { type: "uniform" } } }
      layer { name: "first" type: "Convolution" bottom: "x" top: "a"
              convolution_param { num_output: 48 kernel_size: 1 weight_filler { type: "msra" } } }
      layer { name: "second" type: "Convolution" bottom: "a" top: "b"
              convolution_param { num_output: 48 kernel_size: 2 pad: 1 weight_filler { type: "msra" } } }
      layer { name: "relu" type: "ReLU" bottom: "b" top: "b" }
      layer { name: "fc" type: "InnerProduct" bottom: "b" top: "y"
              inner_product_param { num_output: 50 weight_filler { type: "msra" } } })");
    WriteFileAtomically("solver.prototxt", R"(net: "net.prototxt" solver_mode: CPU random_seed: 1
      base_lr: 0 lr_policy: "fixed" max_iter: 1 snapshot_prefix: "net")");
    Output("doppio train --solver=solver.prototxt");
  }

  Tensor Predicted(const std::string& flags, const std::string& environment = "") const {
    Output(environment + " doppio predict --seed=1 --output=y.npz " + flags);
    return ReadNpz("y.npz").at("y");
  }

  const std::string trained_ = " --model=net.prototxt --weights=net_iter_1.caffemodel ";
};

TEST_F(PrecisionTest, QuantizeWritesWeightsThatRunInInt8) {
  const std::string report =
      Output("doppio quantize --iterations=3 --output=int8.caffemodel" + trained_);
  EXPECT_THAT(report, HasAll("with 3 layers in int8", "Largest change", " of 192"));
  EXPECT_THAT(report, testing::ContainsRegex(R"( [0-2]\.[0-9]+%)"));
  EXPECT_LT(ReadFile("int8.caffemodel").size(), ReadFile("net_iter_1.caffemodel").size() / 3);
  EXPECT_THAT(Output("doppio inspect --weights=int8.caffemodel | grep '(int8)' | cut -d' ' -f1"),
              "first\nsecond\nfc\n");
  const std::string quantized = " --model=net.prototxt --weights=int8.caffemodel";
  const Tensor exact = Predicted(trained_);
  const Tensor rounded = Predicted(quantized);
  EXPECT_TRUE(Agree(rounded, exact, 5e-2));
  EXPECT_FALSE(Agree(rounded, exact, 1e-4));
  const auto steps =
      nlohmann::json::parse(Output("doppio time --json --forward_only --iterations=1" + quantized))
          .at("steps");
  EXPECT_EQ(steps.at(1).at("kernels").at(0), "Convolve (direct, int8)");
  EXPECT_EQ(steps.at(2).at("kernels").at(0), "Convolve (direct, int8)");
  EXPECT_EQ(steps.at(3).at("kernels").at(0), "Gemm (int8)");
}

TEST_F(PrecisionTest, QuantizeReadsImagesAsPredictDoes) {
  Image image(9, 14, 3);
  std::iota(image.pixels.begin(), image.pixels.end(), 0);
  WriteImage("a.png", image);
  Output(
      "sed 's/DummyData/Input/; s/dummy_data_param/input_param/; s/data_filler {[^}]*}//' "
      "net.prototxt >deploy.prototxt");
  const std::string model = " --model=deploy.prototxt --weights=net_iter_1.caffemodel ";
  const auto quantized = [&](const std::string& samples) {
    Output("doppio quantize --output=int8.caffemodel" + model + samples);
    Output("doppio predict --model=deploy.prototxt --weights=int8.caffemodel x.npy --output=y.npy");
    return ReadFile("y.npy");
  };
  const std::string flags = "--resize=6 --crop --std=2,3,4 a.png";
  Output("doppio predict --blobs=x --output=x.npy" + model + flags);
  const std::string expected = quantized("x.npy");
  EXPECT_TRUE(quantized(flags) == expected);
  EXPECT_FALSE(quantized("--std=2,3,4 a.png") == expected);
  EXPECT_FALSE(quantized("--resize=6 --crop a.png") == expected);
  WriteImage("black.png", Image(9, 14, 3));
  EXPECT_THAT(Shell("doppio quantize --output=int8.caffemodel black.png" + model).err,
              HasAll("\"first\"", "only zeros"));
}

TEST_F(PrecisionTest, QuantizeMakesUpForTheMeanErrorOfAFilter) {
  // Beside the 127, each 0.4 rounds to 0.
  WriteFileAtomically("sum.prototxt", R"(
    layer { name: "in" type: "DummyData" top: "x"
            dummy_data_param { shape { dim: [1, 4] } data_filler { value: 2 } } }
    layer { name: "fc" type: "InnerProduct" bottom: "x" top: "y" inner_product_param { num_output: 1 } })");
  WriteNpz("sum.npz", {{"fc.0", Tensor::FromVector<float>({1, 4}, {127, 0.4, 0.4, 0.4})},
                       {"fc.1", Tensor::FromVector<float>({1}, {1})}});
  Output("doppio quantize --model=sum.prototxt --weights=sum.npz --output=int8.caffemodel");
  EXPECT_NEAR(Predicted("--model=sum.prototxt --weights=int8.caffemodel").Item(), 257.4, 0.01);
}

TEST_F(PrecisionTest, QuantizeTakesAnOverflowOnlyFromUntrainedWeights) {
  Output(R"(sed 's/type: "uniform"/value: 3e38/' net.prototxt >huge.prototxt)");
  const std::string command =
      "doppio quantize --model=huge.prototxt --iterations=1 --output=int8.caffemodel ";
  EXPECT_THAT(Shell(command + "--weights=net_iter_1.caffemodel").err,
              HasAll("\"second\"", "infinite or NaN"));
  EXPECT_THAT(Output(command + "--allow_fresh"), HasAll("with 3 layers in int8"));
}

TEST_F(PrecisionTest, QuantizeGivesWhatTrainingSimulated) {
  Output("doppio quantize --iterations=1 --skip=first --output=int8.caffemodel" + trained_);
  EXPECT_THAT(Shell(R"(
      echo 'layer { type: "Reduction" bottom: "y" top: "loss" loss_weight: 1e-4 }' | cat net.prototxt - >train.prototxt
      sed 's/net.prototxt/train.prototxt/; s/lr: 0/lr: 0.1/; s/"net"/"tuned" precision: INT8/' solver.prototxt >tune.prototxt
      doppio train --solver=tune.prototxt --weights=int8.caffemodel)")
                  .err,
              HasAll("Simulating int8 in 2 layers", "from the starting weights"));
  Output("(echo 'precision: INT8'; cat net.prototxt) >simulated.prototxt");
  const std::string tuned = " --model=simulated.prototxt --weights=tuned_iter_1.caffemodel";
  EXPECT_THAT(Output("doppio quantize --iterations=1 --output=tuned.caffemodel" + tuned),
              HasAll("with 2 layers in int8, and the input ranges that they trained with"));
  const Tensor want = Predicted(tuned);
  EXPECT_TRUE(Agree(Predicted("--model=net.prototxt --weights=tuned.caffemodel"), want));
  EXPECT_THAT(Output("doppio time --model=simulated.prototxt --weights=tuned.caffemodel "
                     "--phase=TEST --forward_only --iterations=1"),
              HasAll("Convolve (direct, int8)", "Gemm (int8)"));
  EXPECT_FALSE(Agree(Predicted("--model=net.prototxt --weights=tuned_iter_1.caffemodel"), want));
  EXPECT_THAT(
      Shell("doppio predict --model=simulated.prototxt --weights=net_iter_1.caffemodel").err,
      HasAll("precision is INT8, but the weights have no input ranges"));
}

TEST_F(PrecisionTest, QuantizeNamesWhatIsWrong) {
  for (const auto& [flags, message] :
       {std::pair("", "needs --output"),
        {"--output=net_iter_1.caffemodel", "would overwrite"},
        {"--output=int8.h5", "cannot write a .h5 file"},
        {"--output=q --skip=third", "\"third\", but the net has no such layer"},
        {"--output=q --skip=first,second,fc", "nothing to quantize"}}) {
    const Outcome outcome = Shell("doppio quantize" + trained_ + flags);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasAll(message));
  }
}

TEST_F(PrecisionTest, Bfloat16RoundsOrSaysThatItCannot) {
  Output("(echo 'precision: BF16'; cat net.prototxt) >bf16.prototxt");
  const std::string narrow = " --model=bf16.prototxt --weights=net_iter_1.caffemodel";
  const Tensor exact = Predicted(trained_, "DOPPIO_ISA=avx2");
  const Tensor rounded = Predicted(narrow, "DOPPIO_BF16=emulate");
  EXPECT_TRUE(Agree(rounded, exact, 2e-2));
  EXPECT_FALSE(Agree(rounded, exact, 1e-4));
  EXPECT_TRUE(Agree(Predicted(narrow, "DOPPIO_ISA=avx2"), exact, 0));
  EXPECT_THAT(Shell("echo 'precision: BF16' >>solver.prototxt\n"
                    "DOPPIO_ISA=avx2 doppio train --solver=solver.prototxt")
                  .err,
              HasAll("no bfloat16 instructions", "runs in float32", "Optimization Done"));
}

}  // namespace
}  // namespace caffe
