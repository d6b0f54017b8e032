// The loop: schedules, updates, tests, actions, the log and divergence.
#include <cmath>

#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Pointwise;
using testing::StartsWith;

TEST(Schedule, EachPolicyGivesItsRates) {
  const std::pair<std::string, std::vector<double>> policies[] = {
      {"'fixed'", {2, 2, 2, 2}},
      {"'step' gamma: 0.5 stepsize: 2", {2, 2, 1, 1}},
      {"'multistep' gamma: 0.5 stepvalue: [1, 3]", {2, 1, 1, 0.5}},
      {"'multistep' gamma: 0.5 stepvalue: [1, 1]", {2, 1, 0.5, 0.5}},
      {"'exp' gamma: 0.5", {2, 1, 0.5, 0.25}},
      {"'inv' gamma: 1 power: 2", {2, 0.5, 2.0 / 9, 0.125}},
      {"'poly' power: 2", {2, 1.125, 0.5, 0.125}},
      {"'sigmoid' gamma: 1.0986123 stepsize: 1", {0.5, 1, 1.5, 1.8}},
  };
  for (const auto& [policy, rates] : policies) {
    const auto solver = MakeSolver(kSlopeNet + "base_lr: 2 max_iter: 4 lr_policy: " + policy);
    const auto seen = RecordingObserver::Of(solver.get());
    solver->Step(4);
    EXPECT_THAT(seen->rates, Pointwise(DoubleNear(1e-6), rates)) << policy;
  }
}

TEST(Schedule, PolyPastItsEndIsAnError) {
  const auto solver = MakeSolver(kSlopeNet + "base_lr: 1 lr_policy: 'poly' power: 0.5 max_iter: 1");
  EXPECT_THAT([&] { solver->Step(3); }, FailsWith("no finite rate at iteration 2", "max_iter 1"));
}

TEST(Update, TheDiffHoldsWhatWasSubtracted) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "momentum: 0.5");
  Blob<float>& weight = *solver->net()->learnable_params()[0];
  const float* const live = weight.cpu_data();
  solver->Step(2);
  EXPECT_EQ(weight.cpu_diff()[0], 0.1875F);
  EXPECT_EQ(*live, 1 - 0.125F - 0.1875F);
}

TEST(Update, ApplyUpdateTakesTheCallersDiff) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate);
  solver->net()->learnable_params()[0]->mutable_cpu_diff()[0] = 4;
  solver->ApplyUpdate();
  EXPECT_THAT(WeightValues(solver.get()), ElementsAre(0.5));
  EXPECT_EQ(solver->iter(), 1);
}

TEST(Update, AWeightWithNoGradientStillDecays) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "weight_decay: 2");
  solver->ApplyUpdate();
  EXPECT_THAT(WeightValues(solver.get()), ElementsAre(0.75));
}

TEST(Update, ClippingComesBeforeTheMeanOverBatches) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "iter_size: 4 clip_gradients: 2");
  solver->Step(1);
  EXPECT_THAT(WeightValues(solver.get()), ElementsAre(1 - 0.125 * 0.5));
}

TEST(Update, FrozenWeightsAndUnreadDiffsTakeNoMemory) {
  const auto solver = MakeSolver(kNoiseNet + kFixedRate + "type: 'Adam' weight_decay: 0.1");
  solver->KeepOnlyOutputs();
  solver->Step(2);
  solver->Snapshot();
  solver->Restore(ScratchPath("run_iter_2.solverstate").c_str());
  std::vector<bool> untouched;
  for (const auto& history : solver->history()) {
    untouched.push_back(history->data()->known_zero());
  }
  EXPECT_THAT(untouched, ElementsAre(false, true, false, false, false, true, false, false));
  for (const Blob<float>* weight : solver->net()->learnable_params()) {
    EXPECT_TRUE(weight->diff()->known_zero());
  }
}

TEST(Update, ALargeWeightWithAStridedGradientIsUpdatedThroughout) {
  Random random(1);
  const Tensor gradient = RandomTensor({301, 211}, &random).Transposed();
  const auto zeros = [&] { return Tensor::Full(gradient.shape(), gradient.type(), 0); };
  const kernels::UpdateTarget target = {zeros(), zeros(), Tensor()};
  const kernels::UpdateSettings ascend = {kernels::UpdateRule::kSgd, -1, {}, 1, 0, 0, 0, false, 0};
  kernels::UpdateWeight(Caffe::context(gradient.type()), ascend, gradient, target);
  EXPECT_EQ(target.weight.ToVector<double>(), gradient.ToVector<double>());
}

class DoubledSolver : public SGDSolver<float> {
 public:
  using SGDSolver::SGDSolver;

 protected:
  void ComputeUpdateValue(int param_id, float rate) override {
    net_->learnable_params()[param_id]->scale_diff(2 * rate);
  }
};

TEST(Update, ASubclassesRuleIsUsed) {
  DoubledSolver solver(ParseSolver(kSlopeNet + kFixedRate));
  solver.Step(1);
  EXPECT_THAT(WeightValues(&solver), ElementsAre(0.75));
}

TEST(Training, ASeedFixesEveryBit) {
  const auto train = [](const std::string& seed) {
    const auto solver = MakeSolver(kNoiseNet + kFixedRate + "random_seed: " + seed);
    solver->Step(5);
    return WeightValues(solver.get());
  };
  EXPECT_EQ(train("7"), train("7"));
  EXPECT_NE(train("7"), train("8"));
}

TEST(Training, TheLossIsAveraged) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "average_loss: 2");
  const auto seen = RecordingObserver::Of(solver.get());
  solver->Step(4);
  EXPECT_THAT(seen->losses, ElementsAre(1, 0.9375, 0.8125, 0.6875));
}

TEST(Training, TestsFallDueAndSeeTheCurrentWeights) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate +
                                 "max_iter: 4 test_iter: [2, 1] test_interval: 2 "
                                 "test_initialization: false");
  const auto seen = RecordingObserver::Of(solver.get());
  solver->KeepOnlyOutputs();
  solver->Solve();
  std::vector<std::string> tests;
  for (const TestResults& test : seen->tests) {
    tests.push_back(fmt::format("{} #{} {}", test.iteration, test.net, test.outputs.at(0).value));
  }
  EXPECT_THAT(tests, ElementsAre("2 #0 0.75", "2 #1 0.75", "4 #0 0.5", "4 #1 0.5"));
}

TEST(Training, CallbacksSurroundTheGradient) {
  struct Peek : Solver<float>::Callback {
    void on_start() override { diffs.push_back(weight->asum_diff()); }
    void on_gradients_ready() override { on_start(); }
    const Blob<float>* weight = nullptr;
    std::vector<float> diffs;
  } peek;
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "iter_size: 3");
  peek.weight = solver->net()->learnable_params()[0];
  solver->add_callback(&peek);
  solver->Step(2);
  EXPECT_THAT(peek.diffs, ElementsAre(0, 3, 0, 3));
}

TEST(Training, ActionsSnapshotAndStop) {
  const auto solver = MakeSolver(kNoiseNet + kFixedRate + "max_iter: 9 iter_size: 2");
  const auto seen = RecordingObserver::Of(solver.get());
  const SolverAction::Enum actions[] = {SolverAction::NONE, SolverAction::SNAPSHOT,
                                        SolverAction::STOP};
  solver->SetActionFunction([&] { return actions[solver->iter() - 1]; });
  solver->Solve();
  EXPECT_EQ(seen->start.batch_size, 8);
  EXPECT_THAT(seen->snapshots, ElementsAre(2, 3));
  EXPECT_TRUE(seen->stopped_early);
}

TEST(TrainingLog, ATestCanBeStopped) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate +
                                 "max_iter: 2 test_iter: 1 test_interval: 1 "
                                 "snapshot_after_train: false");
  solver->SetActionFunction([] { return SolverAction::STOP; });
  const LoggedLines log;
  solver->Solve();
  EXPECT_THAT(log.lines, ElementsAre("Solving Slope", "Learning Rate Policy: fixed",
                                     "Iteration 0, Testing net (#0)", "Test interrupted.",
                                     "Optimization stopped early."));
}

TEST(TrainingLog, HasCaffesLines) {
  const auto solver = MakeSolver(kSlopeNet + R"(
    base_lr: 0.25 lr_policy: "multistep" gamma: 0.5 stepvalue: 1 max_iter: 2 display: 2
    test_iter: 1 test_interval: 2 test_initialization: false test_compute_loss: true
    clip_gradients: 0.5)");
  const LoggedLines log;
  solver->Solve();
  const std::string prefix = ScratchPath("run_iter_2");
  EXPECT_THAT(
      log.lines,
      ElementsAre("Solving Slope", "Learning Rate Policy: multistep",
                  MatchesRegex(R"(Iteration 0 \(0 iter/s, [0-9.e-]+s/2 iters\), loss = 1)"),
                  "    Train net output #0: loss = 1 (* 1 = 1 loss)", "Iteration 0, lr = 0.25",
                  "Gradient clipping: scaling down gradients (L2 norm 1 > 0.5) by scale factor 0.5",
                  "MultiStep Status: Iteration 1, step = 1",
                  "Snapshotting to binary proto file " + prefix + ".caffemodel",
                  "Snapshotting solver state to binary proto file " + prefix + ".solverstate",
                  "Iteration 2, loss = 0.8125", "Iteration 2, Testing net (#0)",
                  "Test loss: 0.8125", "    Test net output #0: loss = 0.8125 (* 1 = 0.8125 loss)",
                  "Optimization Done."));
}

TEST(TrainingLog, DebugInfoComesOnlyWithADisplay) {
  const auto solver = MakeSolver(kNoiseNet + kFixedRate + "debug_info: true display: 2");
  solver->KeepOnlyOutputs();
  const LoggedLines log;
  solver->Step(4);
  EXPECT_THAT(log.lines, Contains(StartsWith("    [Backward] All net params")).Times(2));
}

TEST(TrainingLog, GpuModeWarnsOnce) {
  const LoggedLines log;
  MakeSolver(kSlopeNet + "solver_mode: GPU");
  MakeSolver(kSlopeNet + "solver_mode: GPU");
  EXPECT_THAT(log.lines, ElementsAre(HasSubstr("Using the CPU")));
}

TEST(Divergence, NamesTheFirstLayerThatOverflows) {
  for (const bool outputs_only : {false, true}) {
    const auto solver = MakeSolver(kNoiseNet + kFixedRate);
    if (outputs_only) {
      solver->KeepOnlyOutputs();
    }
    solver->Step(2);
    solver->net()->learnable_params()[1]->mutable_data_tensor().Fill(3e38);
    EXPECT_THAT([&] { solver->Step(1); },
                FailsWith("diverged at iteration 2", "the output of", ":8: layer \"drop\""));
  }
}

TEST(Divergence, NamesBadData) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate);
  solver->net()->blob("x").mutable_cpu_data()[0] = std::nanf("");
  EXPECT_THAT([&] { solver->Step(1); }, FailsWith("is NaN", "layer \"x\"", "Check the data."));
}

TEST(Divergence, KeepsTheLastGoodSnapshotAndWritesNoOther) {
  const auto solver = MakeSolver(kSlopeNet + "base_lr: 3e38 lr_policy: 'fixed' snapshot: 1");
  EXPECT_THAT([&] { solver->Step(5); }, FailsWith("by iteration 2", "weights of", "\"line\""));
  EXPECT_THAT(NamesIn(ScratchPath()),
              ElementsAre(".doppio-run.lock", "run.prototxt", "run_iter_1.caffemodel",
                          "run_iter_1.solverstate"));
  EXPECT_THAT([&] { solver->Step(1); }, FailsWith("is infinite", "starts in the weights of"));
}

TEST(Divergence, IsFoundWhereTheLossHidesIt) {
  SolverParameter param = ParseSolver(kSlopeNet + kFixedRate);
  param.mutable_net_param()->mutable_layer(1)->clear_loss_weight();
  param.mutable_net_param()->set_force_backward(true);
  const auto solver = MakeSolver(param);
  solver->net()->learnable_params()[0]->mutable_data_tensor().Fill(std::nan(""));
  EXPECT_THAT([&] { solver->Step(1000); }, FailsWith("by iteration 100", "\"line\""));
}

}  // namespace
}  // namespace caffe
