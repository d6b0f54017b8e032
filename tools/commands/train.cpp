#include <algorithm>
#include <functional>
#include <memory>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "framework/net/weight_files.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "solvers/net_definitions.hpp"
#include "solvers/parallel/gpu_ranks.hpp"
#include "solvers/ranks.hpp"
#include "solvers/registry.hpp"
#include "solvers/snapshots/snapshot_files.hpp"
#include "solvers/solver.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/file_roles.hpp"
#include "tools/flags/gpu_flag.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/launcher.hpp"
#include "tools/signals.hpp"
#include "tools/training.hpp"

DEFINE_string(solver, "", "The solver's settings, a prototxt file that names the net");
DEFINE_string(snapshot, "",
              "A .solverstate file to resume from, or `latest`: the newest, if there is one");
DEFINE_int32(solvers, 1, "Train on this many ranks in one process, each with its own batch");

namespace caffe {
namespace {

constexpr int kMostSolvers = 256;

// The file of --solver, with the flags that override it. Turns --snapshot=latest into a path or
// none.
SolverParameter ReadSolverSettings() {
  const bool latest = FLAGS_snapshot == "latest";
  DOPPIO_REQUIRE(latest || FLAGS_snapshot.empty() || FLAGS_weights.empty(),
                 "give --snapshot to resume a run, or --weights to fine-tune, not both.");
  RequireRole(FLAGS_solver, FileRole::kSolver);
  RequireRole(FLAGS_snapshot, FileRole::kSolverState);
  SolverParameter settings = ReadSolver(FLAGS_solver);
  ApplySetFlags(FLAGS_solver, &settings);
  ApplyStateFlags(settings.mutable_train_state());
  if (FLAGS_seed >= 0) {
    settings.set_random_seed(FLAGS_seed);
  }
  DOPPIO_REQUIRE(settings.snapshot_prefix().rfind("~/", 0) != 0,
                 "snapshot_prefix is \"{}\", but only a shell expands ~. Write the whole path.",
                 settings.snapshot_prefix());
  if (latest) {
    FLAGS_snapshot = LatestSnapshot(settings);
  }
  if (!FLAGS_snapshot.empty()) {
    settings.clear_weights();
    return settings;
  }
  if (!FLAGS_weights.empty()) {
    settings.clear_weights();
  }
  for (const string& path : SplitWeightFiles(FLAGS_weights)) {
    RequireRole(path, FileRole::kWeights);
    settings.add_weights(FindFile(path, ""));
  }
  return settings;
}

void PrintTests(const LatestTests& tests) {
  for (const auto& [net, results] : tests) {
    fmt::print("Test net #{} at iteration {}:\n", net, results.iteration);
    for (const OutputValue& output : results.outputs) {
      fmt::print("{} = {:g}\n", ForTerminal(output.name), output.value);
    }
  }
}

void TrainAndPrint(Solver<float>* solver) { PrintTests(Train(FLAGS_snapshot, solver)); }

// Applies the flags, and checks all that needs no net.
SolverParameter PrepareTraining() {
  ApplyRunFlags(/*on_several_gpus=*/true);
  CheckSignalFlags();
  DOPPIO_REQUIRE(FLAGS_solvers >= 1 && FLAGS_solvers <= kMostSolvers,
                 "--solvers takes 1 to {}, not {}.", kMostSolvers, FLAGS_solvers);
  DOPPIO_REQUIRE(FLAGS_solvers == 1 || LaunchedRanks() <= 1,
                 "under an MPI launcher each process is one rank. Leave out --solvers.");
  DOPPIO_REQUIRE(ChosenGpus().size() <= 1 || (FLAGS_solvers == 1 && LaunchedRanks() <= 1),
                 "several GPUs make one rank each, so they go with neither --solvers nor mpirun.");
  SolverParameter settings = ReadSolverSettings();
  if (!FLAGS_stage.empty()) {
    CheckStages(TrainNetDefinition(settings));
  }
  return settings;
}

// The ranks divide the threads, unless --threads says how many each takes.
void TrainInProcess(const SolverParameter& settings, const Communicators& group,
                    const std::function<void(int)>& set_up_rank) {
  if (FLAGS_threads == 0) {
    SetThreadCount(std::max(ThreadCount() / static_cast<int>(group.size()), 1));
  }
  TrainOnThreads<float>(settings, group, set_up_rank, TrainAndPrint);
}

void TrainWithoutLauncher() {
  const SolverParameter settings = PrepareTraining();
  const std::vector<int> gpus = ChosenGpus();
  const auto use_gpu = [&](int rank) {
    if (!gpus.empty()) {
      UseGpu(gpus[rank % gpus.size()]);
    }
  };
  if (gpus.size() > 1) {
    TrainInProcess(settings, GpuCommunicators(gpus), use_gpu);
  } else if (FLAGS_solvers > 1) {
    TrainInProcess(settings, InProcessCommunicators(FLAGS_solvers), use_gpu);
  } else {
    TrainAndPrint(
        std::unique_ptr<Solver<float>>(SolverRegistry<float>::CreateSolver(settings)).get());
  }
}

void RunTrain(const Operands&) {
  UndoDefaultBinding();
  bool left_to_first_rank = false;
  if (LaunchedRanks() > 1) {
    RunAsRank([&](const std::shared_ptr<Communicator>& ranks) {
      TrainAndPrint(CreateRankSolver<float>(PrepareTraining(), ranks).get());
      const bool first = ranks->rank() == 0;
      left_to_first_rank = OnAnyRank(ranks.get(), first && HadFatalSignal()) && !first;
    });
  } else {
    TrainWithoutLauncher();
  }
  if (!left_to_first_rank) {
    RequireNoFatalSignal();
  }
}

const CommandRegistration kTrainCommand({
    "train",
    "Train a net, fine-tune it, or resume from a snapshot",
    "--solver=SOLVER",
    {"solver", "set", "weights", "snapshot", "stage", "level", "seed", "threads", "solvers",
     "sigint_effect", "sighup_effect", "gpu"},
    "--solver=solver.prototxt --weights=pretrained.caffemodel --set base_lr=0.001",
    RunTrain,
});

}  // namespace
}  // namespace caffe
