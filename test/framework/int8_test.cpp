// Calibrating for int8, and simulating it.
#include <cmath>

#include <fmt/format.h>

#include "framework/int8/calibration.hpp"
#include "framework/int8/rounding.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

Quantization BestRoundingOf(const vector<vector<float>>& batches) {
  Histogram histogram;
  for (const vector<float>& batch : batches) {
    histogram.Add(batch.data(), static_cast<int64_t>(batch.size()));
  }
  return histogram.BestQuantization();
}

double SquaredRoundingError(const Tensor& values, const Quantization& rounding) {
  const vector<double> exact = values.ToVector<double>();
  const vector<double> rounded = values.Quantize(ElementType::kUint8, rounding).ToVector<double>();
  double sum = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    sum += std::pow(rounded[i] - exact[i], 2);
  }
  return sum;
}

TEST(Histogram, ClipsALongTailAndNothingElse) {
  Random random(1);
  vector<float> values = RandomTensor({200000}, &random, -1, 3).ToVector<float>();
  const Quantization even = BestRoundingOf({values});
  EXPECT_NEAR(even.scales[0], 4.0 / 255, 1e-5);
  EXPECT_EQ(even.zero_points[0], 64);

  for (float& value : values) {
    value = -std::log((value + 1.00001F) / 4.00002F);
  }
  const Tensor tailed = Tensor::FromVector({200000}, values);
  const Quantization best = BestRoundingOf({values});
  EXPECT_EQ(best.zero_points[0], 0);
  const Quantization whole = FitQuantization(tailed, ElementType::kUint8);
  EXPECT_LT(SquaredRoundingError(tailed, best), SquaredRoundingError(tailed, whole));
}

TEST(Histogram, GivesTheSameInAnyOrderAndTakesAnyFiniteValue) {
  Random random(2);
  const vector<float> small = RandomTensor({90000}, &random).ToVector<float>();
  const vector<float> large = {-2.5, 9};
  EXPECT_EQ(BestRoundingOf({{0}, small, large}), BestRoundingOf({large, small}));
  for (const float value : {0.0F, 1e-44F, -3e38F, 3e38F}) {
    EXPECT_TRUE(std::isnormal(BestRoundingOf({{value}}).scales[0])) << value;
  }
}

string Int8Conv(const string& name, const string& bottom, const string& options = "") {
  return fmt::format(R"(layer {{ name: "{0}" type: "Convolution" bottom: "{1}" top: "{0}"
      convolution_param {{ num_output: 8 kernel_size: 1 weight_filler {{ type: "gaussian" }} {2} }} }})",
                     name, bottom, options);
}

TEST(Calibration, RoundsTheSameElementsAlike) {
  const auto net = MakeNet(
      R"(layer { name: "in" type: "Input" top: "x" input_param { shape { dim: [2, 3, 4, 4] } } })" +
      Int8Conv("first", "x") + Int8Conv("depthwise", "first", "group: 8") +
      Int8Conv("grouped", "first", "group: 2") + R"(
      layer { name: "max" type: "Pooling" bottom: "first" top: "max" pooling_param { kernel_size: 2 } }
      layer { name: "mean" type: "Pooling" bottom: "first" top: "mean"
              pooling_param { kernel_size: 2 pool: AVE } }
      layer { name: "join" type: "Concat" bottom: "grouped" bottom: "first" top: "join" })" +
      Int8Conv("of_max", "max") + Int8Conv("of_mean", "mean") + Int8Conv("of_join", "join") +
      R"(layer { name: "relu" type: "ReLU" bottom: "join" top: "relu" })" +
      Int8Conv("of_relu", "relu"));
  Random random(3);
  net->blob("x").set_data(RandomTensor({2, 3, 4, 4}, &random));
  Calibration<float> calibration(net.get(), Int8Candidates(*net));
  calibration.Observe();
  map<string, Quantization> of;
  for (const auto& [layer, rounding] : calibration.InputQuantizations()) {
    of[net->layer_names()[layer]] = rounding;
  }
  EXPECT_EQ(of.count("first"), 1);
  EXPECT_EQ(of.count("depthwise"), 0);
  EXPECT_EQ(of.at("of_max"), of.at("grouped"));
  EXPECT_EQ(of.at("of_join"), of.at("grouped"));
  EXPECT_LT(of.at("of_mean").scales[0], of.at("grouped").scales[0]);
  EXPECT_EQ(of.at("of_relu").zero_points[0], 0);
}

class SimulatedInt8Test : public testing::TestWithParam<const char*> {
 protected:
  std::unique_ptr<Net<float>> NewNet(const string& settings, bool plan = true) const {
    auto net = MakeNet(settings + R"(
        layer { name: "in" type: "Input" top: "x" input_param { shape { dim: [2, 8, 3, 3] } } }
        layer { name: "product" bottom: "x" top: "y" )" +
                           GetParam() + "}",
                       plan);
    Random random(4);
    net->blob("x").set_data(RandomTensor({2, 8, 3, 3}, &random));
    LayerWeights weights = {"product", "", {}, {}, input_};
    for (const auto& blob : net->params()) {
      weights.blobs.push_back(RandomTensor(blob->dims(), &random));
    }
    const int axis = FilterAxisOf(net->layers()[1]->layer_param());
    weights.blobs[0].Slice(axis, 1, 1).Fill(0);
    weights.blobs[0].Slice(axis, 2, 1).Fill(1e-12);  // Its bias would be too many steps.
    net->LoadWeights({weights}, "a file");
    return net;
  }

  const Quantization input_ = {{1.0F / 200}, {150}, 0};  // It clips at both ends.
};

TEST_P(SimulatedInt8Test, GivesWhatInt8Gives) {
  const auto simulated = NewNet("precision: INT8");
  const Int8Layer int8 = *Int8FormOf(*simulated->layers()[1]);
  const auto real = NewNet("");
  EXPECT_FALSE(Int8FormOf(*real->layers()[1]).has_value());
  const Tensor exact = real->Forward()[0]->tensor();
  real->LoadWeights({{"product", "", {int8.weights, int8.bias}, {}, input_}}, "a file");
  const Tensor want = real->Forward()[0]->tensor();
  EXPECT_FALSE(Agree(exact, want, 1e-2));
  EXPECT_TRUE(Agree(simulated->Forward()[0]->tensor(), want, 1e-6));
  EXPECT_TRUE(Agree(NewNet("precision: INT8", false)->Forward()[0]->tensor(), want, 1e-6));
  EXPECT_TRUE(Agree(Int8FormOf(*real->layers()[1])->weights, int8.weights, 0));
}

TEST_P(SimulatedInt8Test, PassesGradientsStraightThroughInsideTheRange) {
  const auto simulated = NewNet("force_backward: true precision: INT8");
  const auto rounded = NewNet("force_backward: true");
  const Tensor x = rounded->tensor("x");
  rounded->blob("x").set_data(x.Quantize(ElementType::kUint8, input_));
  rounded->params()[0]->set_data(Int8FormOf(*simulated->layers()[1])->weights);
  for (Net<float>* net : {simulated.get(), rounded.get()}) {
    Random random(5);
    net->Forward();
    net->blob("y").set_diff(RandomTensor(net->blob("y").dims(), &random));
    net->Backward();
  }
  for (const int i : {0, 1}) {
    EXPECT_TRUE(
        Agree(simulated->params()[i]->diff_tensor(), rounded->params()[i]->diff_tensor(), 1e-5));
  }
  const vector<float> values = x.ToVector<float>();
  vector<float> want = rounded->blob("x").diff_tensor().ToVector<float>();
  for (size_t i = 0; i < want.size(); ++i) {
    want[i] = values[i] * 200 < -150.5 || values[i] * 200 > 105.5 ? 0 : want[i];
  }
  EXPECT_TRUE(Agree(simulated->blob("x").diff_tensor(), Tensor::FromVector(x.shape(), want), 1e-5));
}

TEST_P(SimulatedInt8Test, RefusesARoundingThatIsNone) {
  const auto net = NewNet("precision: INT8");
  net->set_input_quantization(1, {{-1}, {0}, 0});
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("\"product\"", "one scale above 0"));
}

INSTANTIATE_TEST_SUITE_P(
    Layers, SimulatedInt8Test,
    testing::Values(
        "type: 'Convolution' convolution_param { num_output: 6 kernel_size: 2 pad: 1 group: 2 }",
        "type: 'InnerProduct' inner_product_param { num_output: 5 }",
        "type: 'InnerProduct' inner_product_param { num_output: 5 axis: 2 transpose: true }"));

}  // namespace
}  // namespace caffe
