// Which snapshots stay, which is the latest, and when a run stops early.
#include <filesystem>

#include "solvers/snapshots/snapshot_files.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// The weight falls from 1 by 0.125 an iteration, so the test's "miss" is lowest at iteration 3.
const std::string kValleyRun = kFixedRate + R"(test_iter: 1 test_interval: 1 net_param {
  layer { name: "x" type: "DummyData" top: "x"
          dummy_data_param { shape { dim: [1, 1] } data_filler { value: 1 } } }
  layer { name: "line" type: "InnerProduct" bottom: "x" top: "loss" loss_weight: 1
          inner_product_param { num_output: 1 bias_term: false weight_filler { value: 1 } } }
  layer { name: "miss" type: "Power" bottom: "loss" top: "miss" include { phase: TEST }
          power_param { shift: -0.625 power: 2 } } }
  monitor: "miss" )";

// The iterations of the files in the test's folder that end in `extension`.
std::vector<int> IterationsOf(const std::string& extension = ".solverstate") {
  std::vector<int> iterations;
  for (int i = 0; i < 20; ++i) {
    if (std::filesystem::exists(ScratchPath(fmt::format("run_iter_{}{}", i, extension)))) {
      iterations.push_back(i);
    }
  }
  return iterations;
}

TEST(SnapshotKeep, RemovesOnlyTheRunsOwnAlsoAfterResuming) {
  const std::string text = kSlopeNet + kFixedRate + "snapshot: 2 snapshot_keep: 2 ";
  MakeSolver(text + "max_iter: 6")->Solve();
  EXPECT_THAT(IterationsOf(), ElementsAre(4, 6));
  ScratchFile("run_iter_1.caffemodel", "another run's");
  ScratchFile("run_iter_1.solverstate", "another run's");
  MakeSolver(text + "max_iter: 9")->Solve(ScratchPath("run_iter_6"));
  EXPECT_THAT(IterationsOf(), ElementsAre(1, 8, 9));
  EXPECT_THAT(IterationsOf(".caffemodel"), ElementsAre(1, 8, 9));

  // A snapshot from elsewhere says nothing of the files that are here.
  std::filesystem::rename(ScratchPath("run_iter_9.solverstate"), ScratchPath("other.solverstate"));
  MakeSolver(text + "max_iter: 14")->Solve(ScratchPath("other"));
  EXPECT_THAT(IterationsOf(".caffemodel"), ElementsAre(1, 8, 9, 12, 14));
}

TEST(SnapshotKeep, RemovesNothingForASnapshotThatFails) {
  const auto solver = MakeSolver(kNoiseNet + kFixedRate + "snapshot: 1 snapshot_keep: 1");
  solver->Step(1);
  EXPECT_THAT([&] { WithRoomFor(4096, [&] { solver->Step(5); }); }, FailsWith("run_iter_2"));
  EXPECT_THAT(NamesIn(ScratchPath()),
              ElementsAre(".doppio-run.lock", "run.prototxt", "run_iter_1.caffemodel",
                          "run_iter_1.solverstate"));
  solver->Step(1);
  EXPECT_THAT(IterationsOf(), ElementsAre(solver->iter()));
}

TEST(SnapshotBest, StaysBesideTheNewest) {
  const std::pair<std::string, std::vector<int>> cases[] = {
      {"monitor_goal: LOWEST snapshot: 2", {2, 3, 4, 6, 8}},
      {"monitor_goal: LOWEST snapshot: 1 snapshot_keep: 2", {3, 7, 8}},
      {"monitor_goal: LOWEST snapshot_after_train: false", {3}},
      {"snapshot: 3 snapshot_keep: 1", {8}},
  };
  for (const auto& [options, kept] : cases) {
    std::filesystem::remove_all(ScratchPath());
    MakeSolver(kValleyRun + "max_iter: 8 snapshot_best: true " + options)->Solve();
    EXPECT_EQ(IterationsOf(), kept) << options;
    EXPECT_EQ(std::filesystem::read_symlink(ScratchPath("run_best.caffemodel")),
              kept.size() == 1 && kept[0] == 8 ? "run_iter_8.caffemodel" : "run_iter_3.caffemodel");
  }
}

TEST(SnapshotBest, MovesAsideAFileWithTheLinksName) {
  const std::string link = ScratchFile("run_best.caffemodel", "mine");
  MakeSolver(kValleyRun + "max_iter: 1 snapshot_best: true")->Solve();
  EXPECT_EQ(ReadFile(ScratchPath("run_earlier_1/run_best.caffemodel")), "mine");
  EXPECT_TRUE(std::filesystem::is_symlink(link));
}

TEST(EarlyStopping, EndsSolveAtTheSameIterationFromEachSnapshot) {
  const std::string text =
      kValleyRun + "max_iter: 19 monitor_goal: LOWEST early_stopping: 3 snapshot: 1";
  const LoggedLines log;
  const auto whole = MakeSolver(text);
  whole->Solve();
  EXPECT_EQ(whole->iter(), 6);
  EXPECT_THAT(log.lines,
              testing::Contains("Stopping early: miss has not improved on 0 since iteration 3."));
  for (const int from : {3, 4, 6}) {
    const auto resumed = MakeSolver(text);
    resumed->Solve(ScratchPath(fmt::format("run_iter_{}", from)));
    EXPECT_EQ(resumed->iter(), 6) << from;
  }
  whole->Step(2);
  EXPECT_EQ(whole->iter(), 8);
}

TEST(EarlyStopping, TakesALowerLossAsBetter) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate +
                                 "max_iter: 5 test_iter: 1 test_interval: 1 early_stopping: 1");
  solver->Solve();
  EXPECT_EQ(solver->iter(), 5);
}

TEST(Monitor, IsCheckedWhenTheSolverIsMade) {
  const std::string tested = kNoiseNet + "test_iter: 1 test_interval: 1 snapshot_best: true ";
  EXPECT_THAT([&] { MakeSolver(kNoiseNet + "early_stopping: 2"); }, FailsWith("there is none"));
  EXPECT_THAT([&] { MakeSolver(tested + "monitor: 'los'"); }, FailsWith("Did you mean \"loss\"?"));
}

TEST(LatestSnapshot, IsTheHighestThatIsWhole) {
  const auto solver = MakeSolver(kNoiseNet + kFixedRate + "max_iter: 11 snapshot: 1");
  EXPECT_EQ(LatestSnapshot(solver->param()), "");
  solver->Solve();
  ScratchFile("run_iter_99.solverstate.bak", "");
  ScratchFile("rum_iter_99.solverstate", "");
  EXPECT_EQ(LatestSnapshot(solver->param()), ScratchPath("run_iter_11.solverstate"));

  std::filesystem::resize_file(ScratchPath("run_iter_11.solverstate"), 100);
  std::filesystem::remove(ScratchPath("run_iter_10.caffemodel"));
  std::string weights = ReadFile(ScratchPath("run_iter_9.caffemodel"));
  weights[weights.size() / 2] ^= 1;
  ScratchFile("run_iter_9.caffemodel", weights);
  const LoggedLines log;
  EXPECT_EQ(LatestSnapshot(solver->param()), ScratchPath("run_iter_8.solverstate"));
  EXPECT_THAT(log.lines, ElementsAre(testing::HasSubstr("cut short"),
                                     testing::HasSubstr("cannot find its weights"),
                                     testing::HasSubstr("has changed")));

  std::string state = ReadFile(ScratchPath("run_iter_8.solverstate"));
  state[2000] ^= 1;  // In the history.
  ScratchFile("run_iter_8.solverstate", state);
  EXPECT_EQ(LatestSnapshot(solver->param()), ScratchPath("run_iter_7.solverstate"));
}

TEST(LatestSnapshot, IsFoundInAFolderThatTheFirstRunMade) {
  const std::string text =
      kSlopeNet + kFixedRate + "max_iter: 2 snapshot_prefix: '" + ScratchPath("new") + "/'";
  MakeSolver(text)->Solve();
  EXPECT_EQ(LatestSnapshot(MakeSolver(text)->param()), ScratchPath("new/run_iter_2.solverstate"));
}

TEST(LatestSnapshot, IsNotPassedOverForWantOfAccess) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "max_iter: 2");
  solver->Solve();
  std::filesystem::remove(ScratchPath("run_iter_2.caffemodel"));
  std::filesystem::create_directory(ScratchPath("run_iter_2.caffemodel"));
  EXPECT_THAT([&] { LatestSnapshot(solver->param()); }, FailsWith("run_iter_2.caffemodel"));
}

}  // namespace
}  // namespace caffe
