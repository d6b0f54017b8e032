#include <cstdlib>
#include <filesystem>

#include "io/arrays/npy.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

class SnapshotFormatTest : public testing::TestWithParam<std::string> {
 protected:
  static std::unique_ptr<SGDSolver<float>> Make(const std::string& text) {
    return MakeSolver(text + " snapshot_format: " + GetParam());
  }
  static std::string PathOf(const std::string& name) {
    return ScratchPath(name + (GetParam() == "HDF5" ? ".h5" : ""));
  }
};

TEST_P(SnapshotFormatTest, AMovedSnapshotResumesAtTheUninterruptedRate) {
  const std::string text = kSlopeNet + fmt::format(R"(
    base_lr: 1 momentum: 0.5 lr_policy: "multistep" gamma: 0.5 stepvalue: [1, 2, 4]
    max_iter: 5 snapshot: 3 snapshot_prefix: "{}")",
                                                   ScratchPath("made/here/run"));
  const auto whole = Make(text);
  whole->Solve();
  std::filesystem::rename(ScratchPath("made/here"), ScratchPath("moved"));
  const auto resumed = Make(text);
  const auto seen = RecordingObserver::Of(resumed.get());
  resumed->Solve(ScratchPath("moved/run_iter_3.solverstate"));
  EXPECT_EQ(seen->start.first_iteration, 3);
  EXPECT_THAT(seen->rates, ElementsAre(0.25, 0.125));
  EXPECT_EQ(WeightValues(resumed.get()), WeightValues(whole.get()));
}

TEST_P(SnapshotFormatTest, ARenamedPairResumes) {
  Make(kSlopeNet + kFixedRate + "max_iter: 2")->Solve();
  const auto solver = Make(kSlopeNet + kFixedRate);
  std::filesystem::rename(PathOf("run_iter_2.solverstate"), PathOf("best.solverstate"));
  std::filesystem::rename(PathOf("run_iter_2.caffemodel"), PathOf("best.caffemodel"));
  Make(kSlopeNet + "base_lr: 1 lr_policy: 'fixed' max_iter: 2")->Solve();  // It takes the old name.
  solver->Restore(PathOf("best.solverstate").c_str());
  EXPECT_THAT(WeightValues(solver.get()), ElementsAre(0.75));
}

TEST_P(SnapshotFormatTest, DiffsAreSavedIfAskedFor) {
  const auto solver = Make(kSlopeNet + kFixedRate + "max_iter: 1 snapshot_diff: true");
  solver->KeepOnlyOutputs();
  solver->Solve();
  const std::vector<LayerWeights> layers = ReadWeights(PathOf("run_iter_1.caffemodel"));
  const auto line = std::find_if(layers.begin(), layers.end(),
                                 [](const LayerWeights& layer) { return layer.name == "line"; });
  ASSERT_NE(line, layers.end());
  EXPECT_EQ(line->diffs.at(0).Item(), 0.125);
}

TEST_P(SnapshotFormatTest, WhatDoesNotFitIsRefusedWithNothingChanged) {
  Make(kSlopeNet + kFixedRate + "max_iter: 2")->Solve();
  const std::string state = PathOf("run_iter_2.solverstate");
  const auto adam = Make(kSlopeNet + "type: 'Adam'");
  EXPECT_THAT([&] { adam->Restore(state.c_str()); },
              FailsWith(state, "1 history blob, but Adam on this net has 2"));
  EXPECT_EQ(adam->iter(), 0);
  EXPECT_THAT(WeightValues(adam.get()), ElementsAre(1));

  SolverParameter wider = ParseSolver(kSlopeNet);
  wider.mutable_net_param()->mutable_layer(1)->mutable_inner_product_param()->set_num_output(3);
  EXPECT_THAT([&] { MakeSolver(wider)->Restore(state.c_str()); },
              FailsWith("history blob 0 is 1 x 1, but the net's weight is 3 x 1"));

  const auto solver = Make(kSlopeNet);
  EXPECT_THAT([&] { solver->Restore(PathOf("run_iter_2.caffemodel").c_str()); },
              FailsWith("not a solver's state", "--weights"));
  EXPECT_THAT([&] { solver->Restore(PathOf("absent").c_str()); }, FailsWith("cannot find"));
  std::filesystem::remove(PathOf("run_iter_2.caffemodel"));
  EXPECT_THAT([&] { solver->Restore(state.c_str()); }, FailsWith("cannot find its weights"));
  std::filesystem::resize_file(state, std::filesystem::file_size(state) / 2);
  EXPECT_THAT([&] { solver->Restore(state.c_str()); }, FailsWith(state));
}

TEST_P(SnapshotFormatTest, AFullDiskLeavesNoPartOfASnapshot) {
  const auto solver = Make(kNoiseNet + kFixedRate + "snapshot: 1");
  solver->Step(1);
  const std::vector<std::string> before = NamesIn(ScratchPath());
  EXPECT_THAT([&] { WithRoomFor(4096, [&] { solver->Step(1); }); }, FailsWith("run_iter_2"));
  EXPECT_EQ(NamesIn(ScratchPath()), before);
}

INSTANTIATE_TEST_SUITE_P(Both, SnapshotFormatTest, testing::Values("BINARYPROTO", "HDF5"),
                         [](const auto& test) { return test.param; });

TEST(SnapshotFolder, OneThatCannotBeMadeIsRefusedBeforeTheFirstStep) {
  const std::string text = fmt::format("snapshot_prefix: '{}/run' max_iter: 9 {}{}",
                                       ScratchFile("file", ""), kFixedRate, kSlopeNet);
  const auto refusal = FailsWith("run.prototxt:1: cannot make the folder");
  EXPECT_THAT([&] { MakeSolver(text + "snapshot: 5"); }, refusal);
  const auto solver = MakeSolver(text);
  EXPECT_THAT([&] { solver->Solve(); }, refusal);
  EXPECT_EQ(solver->iter(), 0);
}

// After a source of the blob "data".
constexpr const char* kConvolutionalLayers = R"(
  layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
          convolution_param { num_output: 8 kernel_size: 3 pad: 1 weight_filler { type: "msra" } } }
  layer { name: "norm" type: "BatchNorm" bottom: "conv" top: "conv" }
  layer { name: "scale" type: "Scale" bottom: "conv" top: "conv" scale_param { bias_term: true } }
  layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
  layer { name: "pool" type: "Pooling" bottom: "conv" top: "pool"
          pooling_param { pool: MAX kernel_size: 3 stride: 2 } }
  layer { name: "scores" type: "InnerProduct" bottom: "pool" top: "scores"
          inner_product_param { num_output: 5 weight_filler { type: "xavier" } } }
)";

TEST(SnapshotInOpenCv, GivesTheSameOutputs) {
  const std::string source = R"(
    layer { name: "data" type: "DummyData" top: "data" top: "label"
            dummy_data_param { shape { dim: [4, 3, 8, 8] } shape { dim: 4 }
                               data_filler { type: "gaussian" mean: 1 std: 2 }
                               data_filler { value: 2 } } })";
  const std::string loss = R"(
    layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" })";
  const auto solver = MakeSolver(
      "base_lr: 0.01 lr_policy: 'fixed' momentum: 0.9 max_iter: 10 random_seed: 1 net_param {" +
      source + kConvolutionalLayers + loss + "}");
  solver->KeepOnlyOutputs();
  solver->Solve();

  const std::string deploy = ScratchFile(
      "deploy.prototxt",
      std::string("input: 'data' input_shape { dim: [2, 3, 8, 8] }") + kConvolutionalLayers);
  Net<float> net(deploy, TEST);
  net.ShareTrainedLayersWith(solver->net().get());
  Random random(1);
  net.blob("data").set_data(RandomTensor({2, 3, 8, 8}, &random));
  WriteNpy(ScratchPath("in.npy"), net.blob("data").data_tensor());
  net.Forward();

  const std::string command = fmt::format(
      "/usr/bin/python3 test/solvers/run_in_opencv.py '{}' '{}' '{}' '{}'", deploy,
      ScratchPath("run_iter_10.caffemodel"), ScratchPath("in.npy"), ScratchPath("out.npy"));
  ASSERT_EQ(std::system(command.c_str()), 0) << command;
  EXPECT_TRUE(Agree(ReadNpy(ScratchPath("out.npy")), net.blob("scores").data_tensor(), 1e-4));
}

TEST(Snapshots, ThatCannotSucceedAreRefusedBeforeTheFirstStep) {
  const auto solver = MakeSolver(kFixedRate + R"(snapshot_format: HDF5 max_iter: 1 snapshot: 9
    net_param { input: "x" input_shape { dim: [1, 2] }
      layer { name: "fc" type: "InnerProduct" bottom: "x" top: "a"
              inner_product_param { num_output: 1 } }
      layer { name: "fc" type: "InnerProduct" bottom: "x" top: "b"
              inner_product_param { num_output: 1 } } })");
  EXPECT_THAT([&] { solver->Solve(); }, FailsWith("are named \"fc\""));
  EXPECT_THAT([&] { solver->Step(1); }, FailsWith("are named \"fc\""));
  EXPECT_EQ(solver->iter(), 0);
}

}  // namespace
}  // namespace caffe
