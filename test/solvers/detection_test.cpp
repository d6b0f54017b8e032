// What SSD's fork adds to the solver.
#include "solvers/testing/average_precision.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

TEST(AveragePrecision, EachVersionGivesItsValue) {
  DetectionAccumulator tally;
  // Class 1 has 4 objects. By score: a hit, two false alarms, two hits. Class 2 is never found.
  tally.Add(
      {-1, 1, 3, -1, -1, -1, 2, 1, -1, -1, 0, 1, 0.9, 1, 0, 0, 1, 0.6, 1, 0, 0, 1, 0.7, 0, 1});
  tally.Add({-1, 1, 1, -1, -1, 0, 1, 0.8, 0, 1, 0, 1, 0.5, 1, 0, 0, 1, 0.95, 0, 0});
  const std::pair<std::string, double> cases[] = {
      {"Integral", (1 + 0.5 + 0.6) / 4},
      {"MaxIntegral", (1 + 0.6 + 0.6) / 4},
      {"11point", (3 * 1 + 5 * 0.6) / 11},
  };
  for (const auto& [version, value] : cases) {
    EXPECT_THAT(
        tally.AveragePrecisions(version),
        testing::ElementsAre(testing::Pair(1, testing::DoubleEq(value)), testing::Pair(2, 0)));
  }
}

TEST(DetectionSolver, LogsTheMeanAveragePrecision) {
  const auto solver = MakeSolver("train_" + kSlopeNet + kFixedRate + R"(
    test_iter: 2 test_interval: 1 eval_type: "detection" ap_version: "11point"
    show_per_class_result: true
    test_net_param {
      input: "found" input_shape { dim: [1, 1, 1, 7] }
      input: "objects" input_shape { dim: [1, 1, 2, 8] }
      layer { type: "DetectionEvaluate" bottom: "found" bottom: "objects" top: "detection_eval"
              detection_evaluate_param { num_classes: 3 } } })");
  Net<float>& net = *solver->test_nets()[0];
  net.blob("found").set_data(Tensor::FromVector<float>({7}, {0, 2, 0.9, 0, 0, 1, 1}));
  net.blob("objects").set_data(
      Tensor::FromVector<float>({16}, {0, 1, 0, 0, 0, 1, 1, 0, 0, 2, 0, 0, 0, 1, 1, 0}));
  const LoggedLines log;
  solver->Step(1);
  EXPECT_THAT(log.lines, testing::IsSupersetOf({"class1: 0", "class2: 1",
                                                "    Test net output #0: detection_eval = 0.5"}));
}

TEST(DetectionSolver, RefusesUnknownMeasures) {
  EXPECT_THAT([] { MakeSolver(kSlopeNet + "eval_type: 'boxes'"); }, FailsWith("\"boxes\""));
  EXPECT_THAT([] { MakeSolver(kSlopeNet + "ap_version: 'voc'"); }, FailsWith("\"11point\""));
}

TEST(Plateau, StepsOnlyWhenTheLossStalls) {
  const std::string policy = "lr_policy: 'plateau' gamma: 0.5 plateau_winsize: [2, 3] ";
  const auto falling = MakeSolver(kSlopeNet + policy + "base_lr: 1");
  falling->Step(7);
  EXPECT_EQ(falling->GetLearningRate(), 1);

  for (const std::string format : {"BINARYPROTO", "HDF5"}) {
    const std::string rising =
        fmt::format("{} {} base_lr: -1 snapshot: 3 snapshot_format: {}", kSlopeNet, policy, format);
    const auto whole = MakeSolver(rising);
    const auto seen = RecordingObserver::Of(whole.get());
    whole->Step(9);
    EXPECT_THAT(seen->rates,
                testing::ElementsAre(-1, -1, -0.5, -0.5, -0.5, -0.25, -0.25, -0.25, -0.25));

    const auto resumed = MakeSolver(rising);
    resumed->Restore(
        ScratchPath(format == "HDF5" ? "run_iter_3.solverstate.h5" : "run_iter_3.solverstate")
            .c_str());
    resumed->Step(6);
    EXPECT_EQ(WeightValues(resumed.get()), WeightValues(whole.get())) << format;
  }
}

}  // namespace
}  // namespace caffe
