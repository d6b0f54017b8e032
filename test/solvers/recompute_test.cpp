// The option `recompute`.
#include "base/arena.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

// Twelve residual blocks. Each activation has 32,768 elements, and each filter bank 2,304.
std::string ResidualSolver() {
  std::string net = R"(net_param {
    layer { name: "data" type: "DummyData" top: "x0" top: "label"
            dummy_data_param { shape { dim: [8, 16, 16, 16] } shape { dim: 8 }
                               data_filler { type: "gaussian" } data_filler { value: 1 } } })";
  for (int i = 0; i < 12; ++i) {
    net += fmt::format(R"(
      layer {{ name: "a{0}" type: "Convolution" bottom: "x{0}" top: "a{0}"
               convolution_param {{ num_output: 16 kernel_size: 3 pad: 1
                                    weight_filler {{ type: "xavier" }} }} }}
      layer {{ name: "norm{0}" type: "BatchNorm" bottom: "a{0}" top: "a{0}" }}
      layer {{ name: "scale{0}" type: "Scale" bottom: "a{0}" top: "a{0}"
               scale_param {{ bias_term: true }} }}
      layer {{ name: "relu{0}" type: "ReLU" bottom: "a{0}" top: "a{0}" }}
      layer {{ name: "drop{0}" type: "Dropout" bottom: "a{0}" top: "a{0}" }}
      layer {{ name: "b{0}" type: "Convolution" bottom: "a{0}" top: "b{0}"
               convolution_param {{ num_output: 16 kernel_size: 3 pad: 1
                                    weight_filler {{ type: "xavier" }} }} }}
      layer {{ name: "sum{0}" type: "Eltwise" bottom: "b{0}" bottom: "x{0}" top: "x{1}" }})",
                       i, i + 1);
  }
  return net + R"(
    layer { name: "scores" type: "InnerProduct" bottom: "x12" top: "scores"
            inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
    layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" } }
    base_lr: 1e-5 lr_policy: "fixed" momentum: 0.9 random_seed: 5 )";
}

struct ResidualRun {
  std::vector<float> weights;  // With BatchNorm's statistics.
  std::vector<double> losses;
  size_t peak_bytes;
};

ResidualRun TakeThreeSteps(Solver<float>* solver) {
  const auto observer = RecordingObserver::Of(solver);
  solver->Step(3);
  return {WeightValues(solver), observer->losses,
          dynamic_cast<const Arena&>(*solver->net()->context().allocator).peak_bytes()};
}

void AssignRecompute(Solver<float>* solver, bool recompute) {
  SolverParameter options = solver->param();
  options.set_recompute(recompute);
  solver->set_param(options);
}

TEST(Recompute, TrainsToTheSameBitsInLessMemory) {
  for (const std::string options : {"", "iter_size: 2 ", "clip_gradients: 0.1 "}) {
    SCOPED_TRACE(options);
    const auto train = [&](const std::string& more) {
      const auto solver = MakeSolver(ResidualSolver() + options + more);
      solver->KeepOnlyOutputs();
      return TakeThreeSteps(solver.get());
    };
    const ResidualRun plain = train("");
    const ResidualRun recomputed = train("recompute: true");
    EXPECT_EQ(recomputed.losses, plain.losses);
    EXPECT_EQ(recomputed.weights, plain.weights);
    EXPECT_LT(recomputed.peak_bytes, plain.peak_bytes * 3 / 4);
  }
}

TEST(Recompute, GivesTheSameBitsInBfloat16AfterFrozenLayers) {
  const auto train = [](const std::string& more) {
    const auto solver = MakeSolver(R"(net_param {
      layer { name: "x" type: "DummyData" top: "x"
              dummy_data_param { shape { dim: [2, 8, 9, 9] } data_filler { type: "gaussian" } } }
      layer { name: "expand" type: "Convolution" bottom: "x" top: "a" param { lr_mult: 0 }
              convolution_param { num_output: 16 kernel_size: 1 bias_term: false
                                  weight_filler { type: "xavier" } } }
      layer { name: "depthwise" type: "Convolution" bottom: "a" top: "b" param { lr_mult: 0 }
              convolution_param { num_output: 16 group: 16 kernel_size: 3 bias_term: false
                                  weight_filler { type: "xavier" } } }
      layer { name: "project" type: "Convolution" bottom: "b" top: "c"
              convolution_param { num_output: 4 kernel_size: 1 weight_filler { type: "xavier" } } }
      layer { name: "loss" type: "Reduction" bottom: "c" top: "loss" loss_weight: 1
              reduction_param { operation: SUMSQ } } }
      base_lr: 1e-4 lr_policy: "fixed" random_seed: 5 precision: BF16 )" +
                                   more);
    solver->KeepOnlyOutputs();
    return TakeThreeSteps(solver.get()).weights;
  };
  EXPECT_EQ(train("recompute: true"), train(""));
}

TEST(Recompute, ListsTheOutputsOfTheTrainingNet) {
  const ResidualRun plain = TakeThreeSteps(MakeSolver(ResidualSolver()).get());
  const auto solver = MakeSolver(ResidualSolver() + "recompute: true");
  const ResidualRun recomputed = TakeThreeSteps(solver.get());
  EXPECT_EQ(recomputed.weights, plain.weights);
  EXPECT_LT(recomputed.peak_bytes, plain.peak_bytes / 2);
  EXPECT_THROW(solver->net()->blob_by_name("b3")->cpu_data(), Error);
}

TEST(Recompute, CanBeAssignedLater) {
  const auto plain = MakeSolver(ResidualSolver());
  plain->KeepOnlyOutputs();
  const ResidualRun expected = TakeThreeSteps(plain.get());
  const ResidualRun expected_next = TakeThreeSteps(plain.get());

  const auto solver = MakeSolver(ResidualSolver());
  AssignRecompute(solver.get(), true);
  const ResidualRun assigned = TakeThreeSteps(solver.get());
  EXPECT_EQ(assigned.weights, expected.weights);
  EXPECT_LT(assigned.peak_bytes, expected.peak_bytes * 3 / 4);

  AssignRecompute(solver.get(), false);
  EXPECT_EQ(TakeThreeSteps(solver.get()).weights, expected_next.weights);
  EXPECT_NO_THROW(solver->net()->blob_by_name("b3")->cpu_data());
}

}  // namespace
}  // namespace caffe
