// The solvers against Caffe's results and Caffe's snapshots.
#include <tuple>

#include "io/arrays/npz.hpp"
#include "solvers/snapshots/saved_state.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

SolverParameter ReferenceSolver(const std::string& name) {
  SolverParameter param = ReadSolver(kReferenceSolvers + name + ".solver.prototxt");
  param.set_snapshot_prefix(ScratchPath(name));
  param.add_weights("start.caffemodel");
  return param;
}

template <typename Dtype>
void ExpectFinalWeights(Solver<Dtype>* solver, const std::string& name) {
  std::map<std::string, Tensor> want = ReadNpz(kReferenceSolvers + name + ".npz");
  for (const auto& layer : solver->net()->layers()) {
    for (size_t i = 0; i < layer->blobs().size(); ++i) {
      const std::string key = fmt::format("weight.{}.{}", layer->layer_param().name(), i);
      EXPECT_TRUE(AgreeWithCaffe(layer->blobs()[i]->data_tensor(), want.at(key))) << key;
    }
  }
}

template <typename Dtype>
void ExpectCaffesRun(Solver<Dtype>* solver, const std::string& name) {
  std::vector<double> losses;
  while (solver->iter() < solver->param().max_iter()) {
    solver->Step(1);
    losses.push_back(solver->net()->blob("loss").data_tensor().Item());
  }
  const Tensor want = ReadNpz(kReferenceSolvers + name + ".npz").at("loss");
  EXPECT_TRUE(AgreeWithCaffe(Tensor::FromVector({solver->iter()}, losses), want));
  ExpectFinalWeights(solver, name);
}

// A program's own subclass, which gets its updates stage by stage.
template <typename Base>
class Subclass : public Base {
 public:
  using Base::Base;
};

class ReferenceSolverTest : public testing::TestWithParam<std::string> {
 protected:
  template <typename Dtype>
  void Run(bool plan, bool outputs_only) {
    SCOPED_TRACE(fmt::format("plan {}, outputs only {}", plan, outputs_only));
    const PlanScope scope(plan);
    const auto solver = MakeSolver<Dtype>(ReferenceSolver(GetParam()));
    if (outputs_only) {
      solver->KeepOnlyOutputs();
    }
    ExpectCaffesRun(solver.get(), GetParam());
  }
};

TEST_P(ReferenceSolverTest, EndsOnCaffesWeights) {
  for (const bool plan : {false, true}) {
    for (const bool outputs_only : {false, true}) {
      Run<float>(plan, outputs_only);
      Run<double>(plan, outputs_only);
    }
  }
}

TEST_P(ReferenceSolverTest, ResumesFromItsOwnSnapshotBitForBit) {
  const auto whole = MakeSolver(ReferenceSolver(GetParam()));
  whole->Solve();
  const auto resumed = MakeSolver(ReferenceSolver(GetParam()));
  resumed->Solve(ScratchPath(GetParam() + "_iter_8.solverstate"));
  EXPECT_EQ(WeightValues(resumed.get()), WeightValues(whole.get()));
}

INSTANTIATE_TEST_SUITE_P(All, ReferenceSolverTest,
                         testing::ValuesIn(FileStems(kReferenceSolvers, ".solver.prototxt")),
                         [](const auto& test) { return test.param; });

TEST(ReferenceSubclass, StagesGiveTheSameNumbers) {
  for (const char* name : {"sgd", "sgd_clipped", "sgd_iter_size", "sgd_l1"}) {
    Subclass<SGDSolver<float>> solver(ReferenceSolver(name));
    ExpectCaffesRun(&solver, name);
  }
  Subclass<AdamSolver<float>> adam(ReferenceSolver("adam"));
  ExpectCaffesRun(&adam, "adam");
}

class CaffeSnapshotTest : public testing::TestWithParam<std::string> {
 protected:
  static bool hdf5() { return GetParam() == "adam_hdf5_snapshots"; }
  static std::string FileIn(const std::string& folder, const char* extension) {
    return folder + GetParam() + "_iter_8" + extension + (hdf5() ? ".h5" : "");
  }
  static SavedState StateIn(const std::string& folder) {
    return (hdf5() ? ReadHdf5State : ReadBinaryState)(FileIn(folder, ".solverstate"));
  }
};

TEST_P(CaffeSnapshotTest, ResumesToCaffesWeights) {
  SolverParameter param = ReferenceSolver(GetParam());
  param.clear_weights();
  const auto resume = [&](const auto& solver) {
    solver->Restore(FileIn(kReferenceSolvers, ".solverstate").c_str());
    ASSERT_EQ(solver->iter(), 8);
    solver->Step(4);
    ExpectFinalWeights(solver.get(), GetParam());
  };
  for (const bool plan : {false, true}) {
    const PlanScope scope(plan);
    resume(MakeSolver<float>(param));
    resume(MakeSolver<double>(param));
  }
}

TEST_P(CaffeSnapshotTest, OurModelIsCaffes) {
  MakeSolver(ReferenceSolver(GetParam()))->Step(8);
  const std::vector<LayerWeights> got = ReadWeights(FileIn(ScratchPath(), ".caffemodel"));
  const std::vector<LayerWeights> want = ReadWeights(FileIn(kReferenceSolvers, ".caffemodel"));
  ASSERT_EQ(got.size(), want.size());
  for (size_t i = 0; i < want.size(); ++i) {
    EXPECT_EQ(std::tie(got[i].name, got[i].type), std::tie(want[i].name, want[i].type));
    ASSERT_EQ(got[i].blobs.size(), want[i].blobs.size()) << want[i].name;
    for (size_t j = 0; j < want[i].blobs.size(); ++j) {
      EXPECT_TRUE(AgreeWithCaffe(got[i].blobs[j], want[i].blobs[j])) << want[i].name;
    }
  }
}

TEST_P(CaffeSnapshotTest, OurStateIsCaffes) {
  const auto solver = MakeSolver(ReferenceSolver(GetParam()));
  solver->Step(8);
  const SavedState got = StateIn(ScratchPath());
  const SavedState want = StateIn(kReferenceSolvers);
  EXPECT_EQ(got.iteration, want.iteration);
  EXPECT_EQ(got.schedule_step, want.schedule_step);
  EXPECT_EQ(got.model, ScratchPath(want.model));
  ASSERT_EQ(got.history.size(), want.history.size());
  const std::vector<float>& rates = solver->net()->params_lr();
  for (size_t i = 0; i < want.history.size(); ++i) {
    // Caffe lets weight decay into the history of a frozen weight, where it has no effect.
    const bool frozen = rates[i % rates.size()] == 0;
    const Tensor zeros = Tensor::Full(want.history[i].shape(), ElementType::kFloat32, 0);
    EXPECT_TRUE(AgreeWithCaffe(got.history[i], frozen ? zeros : want.history[i])) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(All, CaffeSnapshotTest,
                         testing::Values("adadelta", "adam_hdf5_snapshots", "policy_multistep"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace caffe
