// Data-parallel training, on ranks that are threads.
#include <filesystem>

#include "io/databases/writer.hpp"
#include "io/image.hpp"
#include "solvers/ranks.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::DoubleNear;
using testing::FloatNear;
using testing::Pointwise;

constexpr int kWholeBatch = 6;

// Seven images, shuffled, cropped and mirrored; dropout; and a test of five batches of two.
std::string ImageRun(int ranks, const std::string& middle = "") {
  const std::string folder = std::filesystem::absolute("test/reference/data/images/");
  const std::string list =
      ScratchFile("list.txt", "0.png 0\n1.jpg 1\n2.png 2\n3.jpg 0\n4.png 1\n5.jpg 2\n6.png 0\n");
  const auto data = [&](const char* phase, int batch) {
    return fmt::format(R"(layer {{ name: "data" type: "ImageData" top: "data" top: "label"
        include {{ phase: {} }} transform_param {{ crop_size: 4 mirror: true scale: 0.004 }}
        image_data_param {{ source: "{}" root_folder: "{}" batch_size: {} shuffle: true
                            new_height: 6 new_width: 6 }} }} )",
                       phase, list, folder, batch);
  };
  return "net_param { " + data("TRAIN", kWholeBatch / ranks) + data("TEST", 2) + R"(
    layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
            param {} param { lr_mult: 0 }
            convolution_param { num_output: 4 kernel_size: 3 weight_filler { type: "xavier" }
                                bias_filler { value: 0.1 } } } )" +
         middle + R"(
    layer { name: "drop" type: "Dropout" bottom: "conv" top: "conv" }
    layer { name: "scores" type: "InnerProduct" bottom: "conv" top: "scores"
            inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
    layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" } }
    base_lr: 0.05 lr_policy: "fixed" momentum: 0.9 weight_decay: 0.01 max_iter: 6
    test_iter: 5 test_interval: 3 display: 2 )";
}

struct RankOutcome {
  std::vector<float> weights;
  std::vector<double> reported;  // The losses, then the results of the tests.
  std::shared_ptr<RecordingObserver> seen;
};

using Training = std::function<void(Solver<float>*)>;

RankOutcome OutcomeOf(Solver<float>* solver, const Training& train) {
  const auto seen = RecordingObserver::Of(solver);
  solver->KeepOnlyOutputs();
  train(solver);
  std::vector<double> reported = seen->losses;
  for (const TestResults& test : seen->tests) {
    for (const OutputValue& output : test.outputs) {
      reported.push_back(output.value);
    }
  }
  return {WeightValues(solver), reported, seen};
}

void SolveFromStart(Solver<float>* solver) { solver->Solve(); }

RankOutcome TrainAlone(const std::string& text, const Training& train = SolveFromStart) {
  return OutcomeOf(MakeSolver(text).get(), train);
}

std::vector<RankOutcome> TrainTogether(int ranks, const std::string& text,
                                       const Training& train = SolveFromStart) {
  std::vector<RankOutcome> outcomes(ranks);
  TrainOnThreads<float>(
      ReadSolver(ScratchFile("run.prototxt", text)), InProcessCommunicators(ranks), [](int) {},
      [&](Solver<float>* solver) { outcomes[Caffe::solver_rank()] = OutcomeOf(solver, train); });
  return outcomes;
}

TEST(Communicator, SumsBroadcastsAndGathers) {
  RunOnThreads(InProcessCommunicators(3), [](const std::shared_ptr<Communicator>& ranks) {
    const int rank = ranks->rank();
    const Tensor first = Tensor::Full({2}, ElementType::kFloat32, rank);
    const Tensor second = Tensor::Full({1}, ElementType::kFloat64, 0.5);
    const Tensor third = Tensor::Full({1}, ElementType::kInt64, 7 + rank);
    ranks->StartSum(first);
    ranks->StartSum(second);
    ranks->Wait();
    ranks->Broadcast(third);
    EXPECT_THAT(first.ToVector<float>(), testing::ElementsAre(3, 3));
    EXPECT_EQ(second.Item(), 1.5);
    EXPECT_EQ(third.Item(), 7);
    EXPECT_EQ(GatherFromRanks(ranks.get(), std::vector<double>(rank, rank)),
              (std::vector<std::vector<double>>{{}, {1}, {2, 2}}));
  });
}

TEST(Ranks, TrainAndTestAsOneSolverDoesWithTheWholeBatch) {
  for (const std::string options : {"", "iter_size: 2 clip_gradients: 0.1", "type: 'Adam'"}) {
    const RankOutcome alone = TrainAlone(ImageRun(1) + "random_seed: 3 " + options);
    for (const int ranks : {2, 3, 6}) {
      SCOPED_TRACE(fmt::format("{} ranks, {}", ranks, options));
      const auto together = TrainTogether(ranks, ImageRun(ranks) + "random_seed: 3 " + options);
      EXPECT_THAT(together[0].weights, Pointwise(FloatNear(1e-5), alone.weights));
      EXPECT_THAT(together[0].reported, Pointwise(DoubleNear(1e-5), alone.reported));
      EXPECT_EQ(together[0].seen->start.batch_size, alone.seen->start.batch_size);
      EXPECT_EQ(together.back().weights, together[0].weights);
      EXPECT_THAT(together[0].seen->snapshots, testing::ElementsAre(6));
      EXPECT_THAT(together.back().seen->snapshots, testing::IsEmpty());
    }
  }
}

TEST(Ranks, FillSeveralBuckets) {
  const auto run = [](int batch) {
    return fmt::format(R"(net_param {{
      layer {{ type: "DummyData" top: "x" dummy_data_param {{
               shape {{ dim: {0} dim: 2100 }} data_filler {{ type: "gaussian" }} }} }}
      layer {{ name: "a" type: "InnerProduct" bottom: "x" top: "a" {1} }}
      layer {{ name: "b" type: "InnerProduct" bottom: "a" top: "b" {1} }}
      layer {{ name: "c" type: "InnerProduct" bottom: "b" top: "c" {1} }}
      layer {{ type: "EuclideanLoss" bottom: "b" bottom: "c" top: "loss" }} }}
      base_lr: 0.001 lr_policy: "fixed" random_seed: 1)",
                       batch,
                       "inner_product_param { num_output: 1024 weight_filler { type: 'xavier' } }");
  };
  const Training step = [](Solver<float>* solver) { solver->Step(2); };
  const auto as_tensor = [](const RankOutcome& outcome) {
    return Tensor::FromVector({static_cast<int64_t>(outcome.weights.size())}, outcome.weights);
  };
  EXPECT_TRUE(Agree(as_tensor(TrainTogether(2, run(2), step)[1]),
                    as_tensor(TrainAlone(run(4), step)), 1e-5));
}

TEST(Ranks, StartFromTheWeightsOfRankZeroWithoutASeed) {
  const auto together = TrainTogether(2, ImageRun(2), [](Solver<float>* solver) {
    solver->net()->learnable_params()[0]->scale_data(1 + Caffe::solver_rank());
    solver->Step(2);
  });
  EXPECT_EQ(together[1].weights, together[0].weights);
}

TEST(Ranks, AverageTheStatisticsOfBatchNorm) {
  const std::string norm = "layer { name: 'norm' type: 'BatchNorm' bottom: 'conv' top: 'conv' }";
  std::vector<float> means;
  const Training step = [&](Solver<float>* solver) {
    solver->Step(1);
    if (Caffe::root_solver()) {
      means = solver->net()->layer_by_name("norm")->blobs()[0]->data_tensor().ToVector<float>();
    }
  };
  TrainAlone(ImageRun(1, norm) + "random_seed: 3", step);
  const std::vector<float> of_whole_batch = means;
  const auto together = TrainTogether(3, ImageRun(3, norm) + "random_seed: 3", step);
  EXPECT_THAT(means, Pointwise(FloatNear(1e-6), of_whole_batch));
  EXPECT_EQ(together[2].weights, together[0].weights);
}

TEST(Ranks, ResumeOnAnyNumberOfRanks) {
  const auto whole = TrainTogether(3, ImageRun(3) + "snapshot: 2");
  const std::string state = ScratchPath("run_iter_2.solverstate");
  const Training resume = [&](Solver<float>* solver) { solver->Solve(state); };
  EXPECT_EQ(TrainTogether(3, ImageRun(3), resume)[0].weights, whole[0].weights);
  const auto is_the_same_run = Pointwise(FloatNear(1e-5), whole[0].weights);
  EXPECT_THAT(TrainTogether(2, ImageRun(2), resume)[0].weights, is_the_same_run);
  EXPECT_THAT(TrainAlone(ImageRun(1), resume).weights, is_the_same_run);
}

TEST(Ranks, PoolTheirDetectionsForTheMeanAveragePrecision) {
  const std::string run = "train_" + kSlopeNet + kFixedRate + R"(
    test_iter: 7 test_interval: 1 random_seed: 2
    test_net_param {
      layer { type: "DummyData" top: "counts" top: "kind" top: "score" top: "hit" top: "alarm"
              dummy_data_param {
                shape { dim: [1, 1, 1, 5] } shape { dim: [1, 1, 3, 2] } shape { dim: [1, 1, 3, 1] }
                shape { dim: [1, 1, 3, 1] } shape { dim: [1, 1, 3, 1] }
                data_filler { value: -1 } data_filler { value: 1 } data_filler { type: "uniform" }
                data_filler { type: "gaussian" } data_filler { value: 1 } } }
      layer { type: "Threshold" bottom: "hit" top: "is_hit" }
      layer { type: "Concat" bottom: ["kind", "score", "is_hit", "alarm"] top: "found"
              concat_param { axis: 3 } }
      layer { name: "objects" type: "Bias" bottom: "counts" top: "objects" bias_param { axis: 3 }
              blobs { shape { dim: 5 } data: [0, 2, 4, 0, 0] } }
      layer { type: "Concat" bottom: ["objects", "found"] top: "rows" concat_param { axis: 2 } } }
    eval_type: "detection" )";
  const Training step = [](Solver<float>* solver) { solver->Step(2); };
  const RankOutcome alone = TrainAlone(run, step);
  ASSERT_EQ(alone.seen->tests.size(), 2);
  EXPECT_THAT(alone.reported.back(), testing::AllOf(testing::Gt(0), testing::Lt(1)));
  EXPECT_EQ(TrainTogether(3, run, step)[0].reported.back(), alone.reported.back());
}

TEST(Ranks, AllObeyTheRequestsOfOne) {
  const auto together = TrainTogether(3, ImageRun(3), [](Solver<float>* solver) {
    solver->SetActionFunction([solver, rank = Caffe::solver_rank()] {
      const bool snapshot = rank == 1 && solver->iter() == 1;
      const bool stop = rank == 2 && solver->iter() == 4;
      return snapshot ? SolverAction::SNAPSHOT : stop ? SolverAction::STOP : SolverAction::NONE;
    });
    solver->Solve();
    EXPECT_EQ(solver->iter(), 4);
  });
  EXPECT_THAT(together[0].seen->snapshots, testing::ElementsAre(1, 4));
}

TEST(Ranks, AllEndWithTheErrorOfOne) {
  const Training fail_on_one = [](Solver<float>* solver) {
    solver->Step(1);
    if (Caffe::solver_rank() == 1) {
      throw Error("the disk is gone.");
    }
    solver->Step(1);
  };
  EXPECT_THAT([&] { TrainTogether(3, ImageRun(3), fail_on_one); }, FailsWith("the disk is gone"));
}

TEST(Ranks, RefuseToStartFromDifferentIterations) {
  TrainAlone(ImageRun(1) + "snapshot: 2");
  const std::string state = ScratchPath("run_iter_2.solverstate");
  const Training resume_on_one = [&](Solver<float>* solver) {
    solver->Solve(Caffe::root_solver() ? state.c_str() : nullptr);
  };
  EXPECT_THAT([&] { TrainTogether(2, ImageRun(2), resume_on_one); },
              FailsWith("ranks 0 and 1 differ in the first iteration"));
}

// Two ranks, with the nets "0/net" and "1/net".
void StepInOwnFolders() {
  const auto train = [](const std::shared_ptr<Communicator>& ranks) {
    const SolverParameter param =
        ParseSolver(kFixedRate + "net: 'net'", ScratchPath(fmt::format("{}/run", ranks->rank())));
    CreateRankSolver<float>(param, ranks)->Step(1);
  };
  RunOnThreads(InProcessCommunicators(2), train);
}

TEST(Ranks, RefuseDatabasesOfDifferentLengths) {
  Datum datum;
  ToDatum(Image(1, 1, 1), &datum);
  for (const int rank : {0, 1}) {
    const std::string folder = ScratchPath(std::to_string(rank));
    std::filesystem::create_directory(folder);
    ScratchFile(
        fmt::format("{}/net", rank),
        "layer { name: 'x' type: 'Data' top: 'x' data_param { source: 'db' batch_size: 1 } }");
    db::Writer writer(folder + "/db", "lmdb");
    for (int record = 0; record < 3 + rank; ++record) {
      writer.Put(std::to_string(record), datum);
    }
    writer.Commit();
  }
  EXPECT_THAT([] { StepInOwnFolders(); }, FailsWith("differ in the records of", "layer \"x\""));
}

TEST(Ranks, RefuseDifferentClasses) {
  for (const char* folder : {"0/pets/cat", "0/pets/dog", "1/pets/dog", "1/pets/emu"}) {
    std::filesystem::create_directories(ScratchPath(folder));
    WriteImage(ScratchPath(folder) + "/a.png", Image(1, 1, 3));
  }
  for (const char* net : {"0/net", "1/net"}) {
    ScratchFile(
        net, "layer { type: 'ImageData' top: 'x' top: 'y' image_data_param { source: 'pets' } }");
  }
  EXPECT_THAT([] { StepInOwnFolders(); }, FailsWith("differ in the names of the classes"));
}

TEST(Ranks, RefuseDifferentSolversAndNets) {
  const std::string options = kFixedRate + "net: 'net' ";
  const std::string source = "layer { name: 'x' type: 'DummyData' top: 'x' dummy_data_param { ";
  for (const char* folder : {"a", "b"}) {
    std::filesystem::create_directory(ScratchPath(folder));
    ScratchFile(fmt::format("{}/net", folder),
                fmt::format("{} shape {{ dim: {} }} }} }}", source, *folder == 'a' ? 1 : 2));
  }
  const auto train = [&](const std::string& second_folder, const std::string& second_options) {
    RunOnThreads(InProcessCommunicators(2), [&](const std::shared_ptr<Communicator>& ranks) {
      const bool first = ranks->rank() == 0;
      const SolverParameter param = ParseSolver(options + (first ? "" : second_options),
                                                ScratchPath(first ? "a" : second_folder) + "/run");
      CreateRankSolver<float>(param, ranks)->Step(1);
    });
  };
  train("a", "device_id: 1");
  EXPECT_THAT([&] { train("a", "weight_decay: 0.1"); }, FailsWith("differ in weight_decay"));
  EXPECT_THAT([&] { train("a", "random_seed: 1"); }, FailsWith("differ in random_seed"));
  EXPECT_THAT([&] { train("b", ""); }, FailsWith("differ in ", "layer \"x\""));
}

}  // namespace
}  // namespace caffe
