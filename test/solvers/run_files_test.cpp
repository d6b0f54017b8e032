// A run loses nothing that other runs have written under its prefix.
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "solvers/snapshots/snapshot_files.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Contents = std::map<std::string, std::string>;

const std::string kFirstRun = kSlopeNet + kFixedRate + "max_iter: 4 snapshot: 2 ";
const std::string kOtherRun = kSlopeNet + "base_lr: 0.5 lr_policy: 'fixed' ";

// Those in a folder of the test whose names start with "run_iter".
Contents SnapshotsIn(const std::string& folder = "") {
  Contents contents;
  for (const std::string& name : NamesIn(ScratchPath(folder))) {
    if (name.rfind("run_iter", 0) == 0) {
      contents[name] = ReadFile(ScratchPath(folder) + "/" + name);
    }
  }
  return contents;
}

TEST(UsedPrefix, IsClearedAtTheFirstWriteAndNoSooner) {
  MakeSolver(kFirstRun)->Solve();
  ScratchFile("run.metrics.jsonl", "earlier");
  const Contents first = SnapshotsIn();
  const auto solver = MakeSolver(kOtherRun + "snapshot: 3 snapshot_keep: 1");
  solver->Step(2);
  EXPECT_EQ(SnapshotsIn(), first);

  const LoggedLines log;
  solver->Step(4);
  EXPECT_THAT(log.lines, Contains(HasSubstr("kept in " + ScratchPath("run_earlier_1"))));
  EXPECT_EQ(SnapshotsIn("run_earlier_1"), first);
  EXPECT_EQ(ReadFile(ScratchPath("run_earlier_1/run.metrics.jsonl")), "earlier");
  EXPECT_EQ(SnapshotsIn().size(), 2);

  const Contents second = SnapshotsIn();
  MakeSolver(kOtherRun + "max_iter: 1")->Solve();
  EXPECT_EQ(SnapshotsIn("run_earlier_2"), second);
  EXPECT_EQ(LatestSnapshot(solver->param()), ScratchPath("run_iter_1.solverstate"));
  solver->Restore(ScratchPath("run_earlier_1/run_iter_4").c_str());
  EXPECT_THAT(WeightValues(solver.get()), ElementsAre(0.5));
}

TEST(UsedPrefix, IsLeftAloneByARunThatIsRefused) {
  MakeSolver(kFirstRun)->Solve();
  EXPECT_THAT([] { MakeSolver(kOtherRun)->Solve(); }, FailsWith("no max_iter"));
  EXPECT_EQ(SnapshotsIn().size(), 4);
}

TEST(UsedPrefix, KeepsLoadedWeightsInPlaceUntilTheyWouldBeOverwritten) {
  MakeSolver(kFirstRun)->Solve();
  const Contents first = SnapshotsIn();
  const auto solver = MakeSolver(kOtherRun + "snapshot: 2 snapshot_keep: 1");
  solver->net()->CopyTrainedLayersFrom(ScratchPath("run_iter_4.caffemodel"));
  solver->Step(2);
  EXPECT_EQ(SnapshotsIn().at("run_iter_4.caffemodel"), first.at("run_iter_4.caffemodel"));
  solver->Step(2);
  EXPECT_NE(SnapshotsIn().at("run_iter_4.caffemodel"), first.at("run_iter_4.caffemodel"));
  EXPECT_EQ(SnapshotsIn("run_earlier_1"), first);
  EXPECT_FALSE(std::filesystem::exists(ScratchPath("run_earlier_2")));
}

TEST(UsedPrefix, LetsARunReplaceItsOwnSnapshot) {
  const auto solver = MakeSolver(kOtherRun);
  solver->Snapshot();
  solver->Snapshot();
  EXPECT_FALSE(std::filesystem::exists(ScratchPath("run_earlier_1")));
}

TEST(UsedPrefix, ServesTwoSolversOfOneProcess) {
  const auto first = MakeSolver(kFirstRun);
  const auto second = MakeSolver(kOtherRun + "snapshot: 2");
  first->Step(2);
  const Contents earlier = SnapshotsIn();
  second->Step(2);
  EXPECT_EQ(SnapshotsIn("run_earlier_1"), earlier);
}

TEST(UsedPrefix, KeepsEachSnapshotOfTwoSolversThatTakeTurns) {
  const auto first = MakeSolver(kFirstRun);
  const auto second = MakeSolver(kOtherRun);
  first->Step(1);
  second->Step(1);
  first->Snapshot();
  second->Snapshot();
  const Contents of_second = SnapshotsIn();
  first->Snapshot();
  EXPECT_EQ(SnapshotsIn("run_earlier_2"), of_second);
}

TEST(Resuming, RefusesLayersThatChangedPlaces) {
  const auto with_heads = [](const std::string& names) {
    std::string net =
        "net_param { layer { type: 'DummyData' top: 'x' dummy_data_param { shape { dim: [1, 1] } } "
        "}";
    for (const char name : names) {
      net += fmt::format(
          "layer {{ name: '{0}' type: 'InnerProduct' bottom: 'x' top: '{0}' loss_weight: 1 "
          "inner_product_param {{ num_output: 1 }} }}",
          name);
    }
    return MakeSolver(kFixedRate + net + "}");
  };
  with_heads("ab")->Snapshot();
  const std::string state = ScratchPath("run_iter_0.solverstate");
  with_heads("ab")->Restore(state.c_str());
  EXPECT_THAT([&] { with_heads("ba")->Restore(state.c_str()); },
              FailsWith(R"(the history of layer "a" where the net has layer "b")"));
}

TEST(GoingBack, LeavesLaterSnapshotsInPlaceAndLatestFollowsTheNewRun) {
  MakeSolver(kFirstRun)->Solve();
  const Contents first = SnapshotsIn();
  const auto solver = MakeSolver(kOtherRun + "snapshot: 1");
  solver->Restore(ScratchPath("run_iter_2").c_str());
  solver->Step(1);
  EXPECT_THAT(SnapshotsIn(), testing::IsSupersetOf(first));
  EXPECT_EQ(LatestSnapshot(solver->param()), ScratchPath("run_iter_3.solverstate"));

  solver->Step(1);
  EXPECT_EQ(LatestSnapshot(solver->param()), ScratchPath("run_iter_4.solverstate"));
  EXPECT_EQ(SnapshotsIn("run_earlier_1"),
            Contents(first.find("run_iter_4.caffemodel"), first.end()));
  EXPECT_FALSE(std::filesystem::exists(ScratchPath("run.superseded")));
}

}  // namespace
}  // namespace caffe
