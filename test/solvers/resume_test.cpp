// A resumed run is the run that was never stopped. None of these runs has a random_seed.
#include <filesystem>
#include <numeric>

#include "framework/rng.hpp"
#include "layers/data/memory_data_layer.hpp"
#include "solvers/snapshots/saved_state.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

// The type and the options of a layer that gives "data" and "label".
struct DataCase {
  std::string name;
  std::string layer;
};

const std::string kShuffledImages = R"(type: "ImageData"
  transform_param { crop_size: 5 mirror: true scale: 0.01 }
  image_data_param { source: "test/reference/data/images.txt" batch_size: 3 shuffle: true
                     root_folder: "test/reference/data/images/" rand_skip: 5 })";

const DataCase kDataCases[] = {
    {"Images", kShuffledImages},
    {"Lmdb", R"(type: "Data" transform_param { crop_size: 5 scale: 0.01 }
       data_param { source: "test/reference/data/raw_lmdb" backend: LMDB batch_size: 3 })"},
    {"ShuffledLmdb", R"(type: "Data" transform_param { scale: 0.01 }
       data_param { source: "test/reference/data/raw_lmdb" batch_size: 3 shuffle: true })"},
    {"Hdf5", R"(type: "HDF5Data"
       hdf5_data_param { source: "test/reference/data/parts.txt" batch_size: 3 shuffle: true })"},
    {"Noise", R"(type: "DummyData"
       dummy_data_param { shape { dim: [3, 4] } shape { dim: 3 } data_filler { type: "gaussian" } })"},
};

// With dropout, running statistics, and a recurrent state that is never reset.
std::string StatefulRun(const std::string& data_layer) {
  return R"(base_lr: 0.05 momentum: 0.5 iter_size: 2 average_loss: 3 max_iter: 11 snapshot: 4
    lr_policy: "plateau" gamma: 0.5 plateau_winsize: [2, 2] test_iter: 2 test_interval: 2
    net_param {
      layer { name: "data" top: "data" top: "label" )" +
         data_layer + R"( }
      layer { name: "cont" type: "DummyData" top: "cont"
              dummy_data_param { shape { dim: [3, 2] } data_filler { value: 1 } } }
      layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc"
              inner_product_param { num_output: 8 weight_filler { type: "xavier" } } }
      layer { name: "norm" type: "BatchNorm" bottom: "fc" top: "fc" }
      layer { name: "drop" type: "Dropout" bottom: "fc" top: "fc" }
      layer { name: "steps" type: "Reshape" bottom: "fc" top: "steps"
              reshape_param { shape { dim: [3, 2, 4] } } }
      layer { name: "lstm" type: "LSTM" bottom: "steps" bottom: "cont" top: "lstm"
              recurrent_param { num_output: 3 weight_filler { type: "xavier" } } }
      layer { name: "loss" type: "Reduction" bottom: "lstm" top: "loss" loss_weight: 1
              reduction_param { operation: SUMSQ } } } )";
}

// Every output of the tests from `iteration` on.
std::vector<double> TestValues(const RecordingObserver& seen, int iteration) {
  std::vector<double> values;
  for (const TestResults& test : seen.tests) {
    for (const OutputValue& output : test.outputs) {
      if (test.iteration >= iteration) {
        values.push_back(output.value);
      }
    }
  }
  return values;
}

class ResumeTest : public testing::TestWithParam<DataCase> {};

TEST_P(ResumeTest, GivesTheSameLossesTestsAndWeights) {
  for (const std::string format : {"BINARYPROTO", "HDF5"}) {
    const std::string text = StatefulRun(GetParam().layer) + "snapshot_format: " + format;
    const auto whole = MakeSolver(text);
    const auto all = RecordingObserver::Of(whole.get());
    whole->Solve();
    const auto resumed = MakeSolver(text);
    const auto rest = RecordingObserver::Of(resumed.get());
    resumed->Solve(ScratchPath(format == "HDF5" ? "run_iter_4.solverstate.h5" : "run_iter_4"));
    EXPECT_EQ(WeightValues(resumed.get()), WeightValues(whole.get()));
    EXPECT_EQ(rest->losses, std::vector(all->losses.begin() + 4, all->losses.end()));
    EXPECT_EQ(TestValues(*rest, 4), TestValues(*all, 4));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, ResumeTest, testing::ValuesIn(kDataCases),
                         [](const auto& test) { return test.param.name; });

TEST(Resume, TakesBackPassesThatMoveTheDataOnAndRewindsASolverInUse) {
  const auto solver = MakeSolver(StatefulRun(kShuffledImages));
  solver->Step(7);
  const std::vector<float> weights = WeightValues(solver.get());
  solver->Restore(ScratchPath("run_iter_4.solverstate").c_str());
  for (int i = 0; i < solver->iter(); ++i) {
    solver->net()->ForwardTo(0);
  }
  Caffe::set_random_seed(5);
  solver->Step(3);
  EXPECT_EQ(WeightValues(solver.get()), weights);
}

TEST(Resume, RepeatsATestThatWasInterrupted) {
  const std::string text = StatefulRun(kShuffledImages);
  const auto whole = MakeSolver(text);
  const auto all = RecordingObserver::Of(whole.get());
  int asked = 0;  // After iteration 6, then before each batch of its test.
  whole->SetActionFunction([&] {
    return whole->iter() == 6 && ++asked == 3 ? SolverAction::SNAPSHOT : SolverAction::NONE;
  });
  whole->Solve();
  const auto resumed = MakeSolver(text);
  const auto rest = RecordingObserver::Of(resumed.get());
  resumed->Solve(ScratchPath("run_iter_6.solverstate"));
  EXPECT_EQ(TestValues(*rest, 6), TestValues(*all, 6));
}

TEST(Resume, CountsTheRecordsOfAllRanks) {
  const auto on_ranks = [](int ranks) {
    Caffe::set_solver_count(ranks);
    auto solver = MakeSolver(kFixedRate + R"(net_param {
      layer { name: "data" type: "ImageData" top: "data" top: "label"
              image_data_param { source: "test/reference/data/images.txt" batch_size: 1
                                 root_folder: "test/reference/data/images/" } } })");
    Caffe::set_solver_count(1);
    return solver;
  };
  const auto pair = on_ranks(2);
  pair->Step(2);
  pair->Snapshot();
  const auto alone = on_ranks(1);
  alone->Restore(ScratchPath("run_iter_2.solverstate").c_str());
  alone->Step(1);
  EXPECT_EQ(alone->net()->tensor("label").Item(), 1);  // That of the fifth line.
}

TEST(Resume, GoesOnInMemoryAndInTheThreadsStreams) {
  std::vector<float> items(5);
  std::iota(items.begin(), items.end(), 0);
  const auto solver = MakeSolver(kFixedRate + R"(snapshot: 3 net_param {
    layer { name: "data" type: "MemoryData" top: "data" top: "label"
            memory_data_param { batch_size: 1 channels: 1 height: 1 width: 1 } } })");
  auto& source = static_cast<MemoryDataLayer<float>&>(*solver->net()->layers()[0]);
  source.Reset(items.data(), items.data(), 5);
  solver->Step(3);
  const std::pair draws(caffe_rng_rand(), Caffe::random().Next());
  solver->Restore(ScratchPath("run_iter_3.solverstate").c_str());
  source.Reset(items.data(), items.data(), 5);
  solver->Step(1);
  EXPECT_EQ(solver->net()->tensor("label").Item(), 3);
  EXPECT_EQ(std::pair(caffe_rng_rand(), Caffe::random().Next()), draws);
}

// Writes its state itself, as a solver written for Caffe may.
class SavingSolver : public SGDSolver<float> {
 public:
  using SGDSolver::SGDSolver;
  std::vector<int> saved;

 protected:
  void SnapshotSolverState(const string& model_filename) override {
    EXPECT_TRUE(std::filesystem::exists(model_filename));
    saved.push_back(iter_);
    SGDSolver::SnapshotSolverState(model_filename);
  }
};

TEST(Resume, ServesASubclassAndItsOwnPart) {
  const std::string file = ScratchFile("run.prototxt", StatefulRun(kShuffledImages));
  SavingSolver whole(file);
  whole.AddStatePart(
      "mine", [&](StatePart* part) { part->add_integer(whole.iter()); }, nullptr);
  whole.Solve();
  EXPECT_THAT(whole.saved, testing::ElementsAre(4, 8, 11));
  SavingSolver resumed(file);
  uint64_t mine = 0;
  resumed.AddStatePart(
      "mine", [](StatePart*) {}, [&](const StatePart& part) { mine = part.integer(0); });
  resumed.Solve(ScratchPath("run_iter_8.solverstate"));
  EXPECT_EQ(mine, 8);
  EXPECT_EQ(WeightValues(&resumed), WeightValues(&whole));
}

TEST(Resume, TakesOnlyAHistoryThatMeansTheSame) {
  const auto resume = [](const std::string& writer, const std::string& reader) {
    MakeSolver(kSlopeNet + kFixedRate + "max_iter: 2 type: '" + writer + "'")->Solve();
    MakeSolver(kSlopeNet + "type: '" + reader + "'")->Restore(ScratchPath("run_iter_2").c_str());
  };
  EXPECT_NO_THROW(resume("SGD", "Nesterov"));
  EXPECT_NO_THROW(resume("AdamW", "Adam"));
  EXPECT_THAT([&] { resume("SGD", "AdaGrad"); }, FailsWith("type SGD, which AdaGrad"));
  EXPECT_THAT([&] { resume("AdaGrad", "RMSProp"); }, FailsWith("type AdaGrad, which RMSProp"));
  EXPECT_THAT([&] { resume("Adam", "AdaDelta"); }, FailsWith("type Adam, which AdaDelta"));
}

TEST(Resume, RefusesCaffesMomentumAsSumsOfSquares) {
  const std::string path = ScratchPath("caffe.solverstate");
  WriteBinaryState({2, 0, "", {Tensor::Full({1, 1}, ElementType::kFloat32, -1)}}, path);
  EXPECT_NO_THROW(MakeSolver(kSlopeNet)->Restore(path.c_str()));
  EXPECT_THAT([&] { MakeSolver(kSlopeNet + "type: 'RMSProp'")->Restore(path.c_str()); },
              FailsWith("negative values", "not that of RMSProp"));
}

TEST(Resume, RefusesAFileThatFailsItsChecksumWithNothingChanged) {
  MakeSolver(kNoiseNet + kFixedRate + "max_iter: 2")->Solve();
  const auto solver = MakeSolver(kNoiseNet);
  const std::vector<float> weights = WeightValues(solver.get());
  for (const std::string name : {"run_iter_2.caffemodel", "run_iter_2.solverstate"}) {
    std::string bytes = ReadFile(ScratchPath(name));
    bytes[2000] ^= 1;
    ScratchFile(name, bytes);
    EXPECT_THAT([&] { solver->Restore(ScratchPath("run_iter_2").c_str()); },
                FailsWith(name + ": the file fails its checksum", "--weights"));
  }
  EXPECT_EQ(solver->iter(), 0);
  EXPECT_EQ(WeightValues(solver.get()), weights);
}

TEST(Resume, RefusesTheWeightsOfAnotherRunThatTookTheirName) {
  MakeSolver(kSlopeNet + kFixedRate + "max_iter: 2")->Solve();
  std::filesystem::create_directory(ScratchPath("alone"));
  std::filesystem::copy(ScratchPath("run_iter_2.solverstate"), ScratchPath("alone"));
  const auto other = MakeSolver(kSlopeNet + "base_lr: 1 lr_policy: 'fixed' max_iter: 2");
  other->Solve();
  EXPECT_THAT([&] { other->Restore(ScratchPath("alone/run_iter_2").c_str()); },
              FailsWith("has changed since it was saved"));
}

}  // namespace
}  // namespace caffe
