// Inputs on which some version of Caffe is silently wrong, and which no other test covers.
#include <cmath>

#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

std::unique_ptr<Net<float>> ScoringNet(const std::string& layer, bool plan) {
  return MakeNet(R"(force_backward: true
    layer { type: "Input" top: "scores" top: "label"
            input_param { shape { dim: [2, 3] } shape { dim: 2 } } }
    layer { bottom: "scores" bottom: "label" top: "result" )" +
                     layer + "}",
                 plan);
}

float ResultFor(Net<float>* net, float score, float label) {
  net->set_tensor("scores", Tensor::Full({2, 3}, ElementType::kFloat32, score));
  net->set_tensor("label", Tensor::Full({2}, ElementType::kFloat32, label));
  net->Forward();
  return net->tensor("result").Item();
}

class PitfallTest : public testing::TestWithParam<bool> {};

TEST_P(PitfallTest, TiedOrNanScoresAreNeverRight) {
  const auto net = ScoringNet("type: 'Accuracy'", GetParam());
  for (const float score : {0.5F, NAN}) {
    for (const float label : {0, 2}) {
      EXPECT_EQ(ResultFor(net.get(), score, label), 0) << score << " " << label;
    }
  }
}

TEST_P(PitfallTest, ALabelThatIsNoClassIsAnError) {
  for (const char* layer : {"type: 'Accuracy'", "type: 'SoftmaxWithLoss'"}) {
    const auto net = ScoringNet(layer, GetParam());
    for (const float label : {3.0F, -1.0F, 1.5F}) {
      EXPECT_THAT([&] { ResultFor(net.get(), 0, label); },
                  FailsWith(fmt::format("is {},", label), "from 0 to 2"));
    }
  }
}

TEST_P(PitfallTest, ABatchOfIgnoredLabelsHasNoLossAndNoGradient) {
  const auto net = ScoringNet("type: 'SoftmaxWithLoss' loss_param { ignore_label: 9 }", GetParam());
  EXPECT_EQ(ResultFor(net.get(), 1, 9), 0);
  net->Backward();
  EXPECT_THAT(net->blob("scores").diff_tensor().ToVector<float>(), testing::Each(0));
}

TEST_P(PitfallTest, PoolingRoundsDownInBothSpellings) {
  for (const std::string option : {"ceil_mode: false", "round_mode: FLOOR"}) {
    const auto net = MakeNet(
        "input: 'x' input_shape { dim: [1, 1, 5, 5] } layer { type: 'Pooling' bottom: 'x' top: 'y' "
        "pooling_param { kernel_size: 2 stride: 2 " +
            option + " } }",
        GetParam());
    EXPECT_EQ(net->Forward()[0]->dims(), (Shape{1, 1, 2, 2})) << option;
  }
}

TEST_P(PitfallTest, TheSolverNeverChangesBatchNormsStatistics) {
  const PlanScope plan(GetParam());
  const auto solver = MakeSolver(kFixedRate + R"(weight_decay: 0.5 net_param {
    layer { name: "x" type: "DummyData" top: "x"
            dummy_data_param { shape { dim: [4, 1] } data_filler { value: 3 } } }
    layer { name: "norm" type: "BatchNorm" bottom: "x" top: "loss" loss_weight: 1
            param { lr_mult: 1 } param { lr_mult: 1 } param { lr_mult: 1 } } })");
  solver->Step(1);
  EXPECT_THAT(WeightValues(solver.get()), testing::ElementsAre(3, 0, 1));
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutThePlan, PitfallTest, testing::Bool());

}  // namespace
}  // namespace caffe
