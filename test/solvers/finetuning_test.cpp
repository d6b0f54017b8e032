// AdamW, schedules, epochs, frozen layers, classes and the average of the weights.
#include <filesystem>

#include "io/image.hpp"
#include "io/weights/weights.hpp"
#include "solvers/schedule.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// The loss is (2 w - 1)^2 / 2, and w starts at 1.
const std::string kBowlNet = R"(net_param {
  layer { type: "DummyData" top: "x" top: "y"
          dummy_data_param { shape { dim: [1, 1] } data_filler { value: 2 } data_filler { value: 1 } } }
  layer { name: "line" type: "InnerProduct" bottom: "x" top: "line"
          inner_product_param { num_output: 1 bias_term: false weight_filler { value: 1 } } }
  layer { type: "EuclideanLoss" bottom: "line" bottom: "y" top: "loss" } }
)";

// Images of one pixel, valued 1, 2, ..., dealt to the classes in turn.
void DealImages(const std::string& folder, const std::vector<std::string>& classes, int count) {
  for (int i = 0; i < count; ++i) {
    const std::string place = ScratchPath(folder + "/" + classes[i % classes.size()]);
    std::filesystem::create_directories(place);
    Image pixel(1, 1, 1);
    pixel.pixels[0] = i + 1;
    WriteImage(fmt::format("{}/{}.png", place, i), pixel);
  }
}

// Trains on "train" in batches of 2, and tests on "held_out" in batches of 3.
std::string FolderSolver(int outputs = 2, const std::string& test_options = "") {
  ScratchFile("net.prototxt", fmt::format(R"(
    layer {{ name: "in" type: "ImageData" top: "data" top: "label" include {{ phase: TRAIN }}
             image_data_param {{ source: "train" is_color: false batch_size: 2 }} }}
    layer {{ name: "in" type: "ImageData" top: "data" top: "label" include {{ phase: TEST }}
             image_data_param {{ source: "held_out" is_color: false batch_size: 3 {} }} }}
    layer {{ name: "body.conv" type: "Convolution" bottom: "data" top: "body"
             convolution_param {{ num_output: 3 kernel_size: 1 weight_filler {{ type: "xavier" }} }} }}
    layer {{ name: "body.bn" type: "BatchNorm" bottom: "body" top: "body" }}
    layer {{ name: "body.scale" type: "Scale" bottom: "body" top: "body" scale_param {{ bias_term: true }} }}
    layer {{ name: "head" type: "InnerProduct" bottom: "body" top: "scores"
             inner_product_param {{ num_output: {} weight_filler {{ type: "xavier" }} }} }}
    layer {{ type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" }}
    layer {{ type: "Silence" bottom: "label" }}
    layer {{ type: "Reduction" bottom: "data" top: "pixel" include {{ phase: TEST }}
             reduction_param {{ operation: MEAN }} }})",
                                          test_options, outputs));
  return "net: 'net.prototxt' base_lr: 0.001 random_seed: 1 ";
}

class Finetuning : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::remove_all(ScratchPath());
    DealImages("train", {"cat", "dog"}, 9);
    DealImages("held_out", {"cat", "dog"}, 7);
  }
};

TEST(AdamW, HasPyTorchsNumbersInOnePassAndInStages) {
  struct Staged : AdamWSolver<float> {
    using AdamWSolver<float>::AdamWSolver;
  };
  for (const auto& [delta, expected] : {std::pair(1e-8, 0.3507675), {0.5, 0.4504482}}) {
    const auto solver = MakeSolver(
        kBowlNet + kFixedRate + fmt::format("type: 'AdamW' weight_decay: 0.25 delta: {}", delta));
    Staged staged(ScratchPath("run.prototxt"));
    for (Solver<float>* each : std::vector<Solver<float>*>{solver.get(), &staged}) {
      each->Step(5);
      EXPECT_NEAR(WeightValues(each)[0], expected, 1e-6);
    }
  }
}

TEST(Schedule, WarmsUpAndKeepsAboveTheLeastRate) {
  const std::vector<std::pair<std::string, std::vector<double>>> cases = {
      {"lr_policy: 'cosine'", {8, 6, 2, 0, 0}},
      {"lr_policy: 'cosine' min_lr: 4", {8, 7, 5, 4, 4}},
      {"lr_policy: 'cosine' warmup_iter: 2", {4, 6, 2, 0, 0}},
      {"lr_policy: 'fixed' warmup_iter: 4", {2, 4, 6, 8, 8}},
      {"lr_policy: 'poly' power: 1 min_lr: 2", {8, 6, 4, 2, 2}},
      {"lr_policy: 'poly' power: 1", {8, 16.0 / 3, 8.0 / 3, 0, 0}},
      {"lr_policy: 'poly' power: 2", {8, 32.0 / 9, 8.0 / 9, 0, 0}},
      {"lr_policy: 'exp' gamma: 0.5 min_lr: 3", {8, 4, 3, 3, 3}},
      {"lr_policy: 'exp' gamma: 0.5 rampup_interval: 2 rampup_lr: 4", {4, 5, 2, 1, 0.5}},
  };
  for (const auto& [options, rates] : cases) {
    const SolverParameter solver = ParseSolver("base_lr: 8 max_iter: 3 " + options);
    for (size_t t = 0; t < rates.size(); ++t) {
      EXPECT_NEAR(LearningRate(solver, t), rates[t], 1e-9) << options << " at " << t;
    }
  }
}

TEST_F(Finetuning, EpochsAreWholeIterationsOverAllBatchesAndRanks) {
  const auto solver =
      MakeSolver(FolderSolver() +
                 "lr_policy: 'step' max_epochs: 3 warmup_epochs: 0.01 test_interval_epochs: 1 "
                 "snapshot_epochs: 2 snapshot_prefix: '" +
                 ScratchPath("run") + "' stepsize_epochs: 0.4 stepvalue_epochs: [1, 2.2]");
  const SolverParameter& param = solver->param();
  EXPECT_THAT(std::vector<int64_t>({param.max_iter(), param.warmup_iter(), param.test_interval(),
                                    param.snapshot(), param.stepsize()}),
              ElementsAre(15, 1, 5, 10, 2));
  EXPECT_THAT(param.stepvalue(), ElementsAre(5, 11));
  Caffe::set_solver_count(2);
  const int shared = MakeSolver(FolderSolver() + "max_epochs: 3 iter_size: 2")->param().max_iter();
  Caffe::set_solver_count(1);
  EXPECT_EQ(shared, 6);
}

TEST_F(Finetuning, ATestWithNoTestIterReadsEachRecordOnce) {
  const auto solver = MakeSolver(FolderSolver() +
                                 "lr_policy: 'fixed' max_epochs: 3 test_interval_epochs: 1 "
                                 "snapshot_after_train: false");
  const auto observer = RecordingObserver::Of(solver.get());
  solver->KeepOnlyOutputs();
  solver->Solve();
  ASSERT_EQ(observer->tests.size(), 4);
  for (const TestResults& test : observer->tests) {
    EXPECT_NEAR(test.outputs.back().value, 4, 1e-6);
  }
}

TEST_F(Finetuning, FrozenLayersNeitherChangeNorRunBackward) {
  const auto solver = MakeSolver(
      FolderSolver() + "type: 'AdamW' lr_policy: 'fixed' weight_decay: 1 freeze: 'bo?y.*'");
  const std::vector<float> before = WeightValues(solver.get());
  solver->Step(3);
  const std::vector<float> after = WeightValues(solver.get());
  constexpr size_t kInHead = 8;
  for (size_t i = 0; i < before.size(); ++i) {
    EXPECT_EQ(after[i] == before[i], i < before.size() - kInHead) << i;
  }
  const Net<float>& net = *solver->net();
  for (size_t layer = 0; net.layer_names()[layer] != "head"; ++layer) {
    EXPECT_FALSE(net.layer_need_backward()[layer]) << net.layer_names()[layer];
  }
}

TEST(WeightAverage, IsWhatTestsAndModelsHaveWhileTrainingGoesOnWithoutIt) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate +
                                 "ema_decay: 0.5 max_iter: 3 test_iter: 1 test_interval: 1");
  const auto observer = RecordingObserver::Of(solver.get());
  solver->Solve();
  // The weight is 1, and then 7/8, 6/8 and 5/8.
  const std::vector<double> averages = {1, 7.0 / 8, (7 + 2 * 6) / 24.0, (7 + 2 * 6 + 4 * 5) / 56.0};
  ASSERT_EQ(observer->tests.size(), averages.size());
  for (size_t i = 0; i < averages.size(); ++i) {
    EXPECT_NEAR(observer->tests[i].outputs[0].value, averages[i], 1e-6);
  }
  EXPECT_NEAR(ReadWeights(ScratchPath("run_iter_3.caffemodel")).back().blobs[0].Item(), averages[3],
              1e-6);
  EXPECT_THAT(WeightValues(solver.get()), ElementsAre(0.625));
  const auto plain = MakeSolver(kSlopeNet + kFixedRate);
  plain->Restore(ScratchPath("run_iter_3.solverstate").c_str());
  EXPECT_THAT(WeightValues(plain.get()), ElementsAre(0.625));
}

TEST_F(Finetuning, ARunWithAnAverageResumesBitForBit) {
  for (const auto& [format, suffix] : {std::pair("BINARYPROTO", ""), {"HDF5", ".h5"}}) {
    const std::string options =
        FolderSolver() +
        fmt::format(
            "type: 'AdamW' lr_policy: 'cosine' ema_decay: 0.75 max_epochs: 2 snapshot: 3 "
            "test_interval_epochs: 1 snapshot_best: true monitor: 'loss' freeze: 'body.conv' "
            "snapshot_format: {} snapshot_prefix: '{}'",
            format, ScratchPath("run"));
    const std::string last = ScratchPath("run_iter_10.caffemodel") + suffix;
    const auto whole = MakeSolver(options);
    whole->Solve();
    const std::string model = ReadFile(last);
    for (const char* state : {"run_iter_3.solverstate", "run_iter_10.solverstate"}) {
      const auto resumed = MakeSolver(options);
      resumed->Solve(ScratchPath(state));
      resumed->Snapshot();
      EXPECT_EQ(WeightValues(resumed.get()), WeightValues(whole.get())) << format << state;
      EXPECT_TRUE(ReadFile(last) == model) << format << state;
    }
  }
}

TEST_F(Finetuning, SnapshotsKeepTheClassNames) {
  for (const auto& [format, file] :
       {std::pair("BINARYPROTO", "run_iter_0.caffemodel"), {"HDF5", "run_iter_0.caffemodel.h5"}}) {
    MakeSolver(FolderSolver() +
               fmt::format("snapshot_format: {} snapshot_prefix: '{}'", format, ScratchPath("run")))
        ->Snapshot();
    EXPECT_THAT(ReadClassNames(ScratchPath(file)), ElementsAre("cat", "dog"));
    EXPECT_NO_THROW(ReadWeights(ScratchPath(file)));
  }
}

TEST_F(Finetuning, ResumingRefusesClassesWhoseLabelsHaveMoved) {
  MakeSolver(FolderSolver())->Snapshot();
  const auto resume_after_renaming = [](const std::string& from, const std::string& to) {
    std::filesystem::rename(ScratchPath("train/" + from), ScratchPath("train/" + to));
    MakeSolver(FolderSolver())->Restore(ScratchPath("run_iter_0").c_str());
  };
  EXPECT_NO_THROW(resume_after_renaming("dog", "dogs"));
  EXPECT_THAT([&] { resume_after_renaming("dogs", "Dog"); },
              FailsWith("learnt \"cat\" as the label 0", "now gives that class 1"));
}

TEST_F(Finetuning, ABatchNormsFactorAndBiasGoToTheScaleAfterIt) {
  const auto solver = MakeSolver(FolderSolver());
  LayerWeights norm = {"body.bn", "", {}, {}};
  for (const int value : {10, 11, 12, 13, 14}) {
    norm.blobs.push_back(Tensor::Full({value == 12 ? 1 : 3}, ElementType::kFloat16, value));
  }
  EXPECT_THAT(solver->net()->LoadWeights({norm}, "file").loaded,
              ElementsAre("body.bn", "body.scale"));
  const std::vector<float> all = WeightValues(solver.get());
  EXPECT_THAT(std::vector(all.begin() + 6, all.begin() + 19),
              ElementsAre(10, 10, 10, 11, 11, 11, 1, 13, 13, 13, 14, 14, 14));
}

TEST_F(Finetuning, MistakesAreFoundBeforeTheFirstStep) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"max_epochs: 1 max_iter: 2", "both max_epochs and max_iter"},
      {"max_epochs: -1", "max_epochs is -1"},
      {"max_epochs: 1e9", "between 0 and 2147483647"},
      {"lr_policy: 'cosine'", "needs a max_iter or max_epochs"},
      {"lr_policy: 'fixed' min_lr: 1", "min_lr is 1"},
      {"lr_policy: 'fixed' warmup_epochs: 1 rampup_interval: 1", "Keep one"},
      {"type: 'AdamW' regularization_type: 'L1'", "a decay of its own"},
      {"ema_decay: 1", "ema_decay is 1"},
      {"freeze: 'head'\nfreeze: 'body.cnov'",
       ":2: freeze is \"body.cnov\", which matches no layer"},
      {"freeze: 'in'", "no layer with weights"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { MakeSolver(FolderSolver() + row.first); }, FailsWith(row.second));
  }
  EXPECT_THAT([] { MakeSolver(kSlopeNet + "max_epochs: 1"); }, FailsWith("Give max_iter instead"));
  EXPECT_THAT([] { MakeSolver(FolderSolver(1) + "max_iter: 0")->Solve(); },
              FailsWith("layer \"head\"", "1 of the 2 classes", "num_output to 2"));
  EXPECT_THAT([] { MakeSolver(FolderSolver(2, "shuffle: true") + "test_interval_epochs: 1"); },
              FailsWith("shuffles 7 records in batches of 3"));
  DealImages("held_out", {"cow"}, 1);
  EXPECT_THAT([] { MakeSolver(FolderSolver() + "test_interval_epochs: 1 max_iter: 0")->Solve(); },
              FailsWith("the label 1 is \"cow\" in the test data, but \"dog\""));
}

}  // namespace
}  // namespace caffe
