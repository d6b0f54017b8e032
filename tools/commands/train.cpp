#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "framework/net/weight_files.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "report/metrics_recorder.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/epochs.hpp"
#include "solvers/net_definitions.hpp"
#include "solvers/parallel/gpu_ranks.hpp"
#include "solvers/ranks.hpp"
#include "solvers/registry.hpp"
#include "solvers/snapshots/snapshot_files.hpp"
#include "solvers/solver.hpp"
#include "solvers/testing/dry_run.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/field_overrides.hpp"
#include "tools/flags/file_roles.hpp"
#include "tools/flags/gpu_flag.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/launcher.hpp"
#include "tools/signals.hpp"
#include "tools/terminal/training_report.hpp"

DEFINE_string(solver, "", "The solver's settings, a prototxt file that names the net");
DEFINE_string(snapshot, "",
              "A .solverstate file to resume from, or `latest`: the newest, if there is one");
DEFINE_string(set, "", "FIELD=VALUE overrides a field of the solver; give it as often as needed");
DEFINE_int32(solvers, 1, "Train on this many ranks in one process, each with its own batch");
DEFINE_string(sigint_effect, "stop", "What Ctrl-C does: stop, snapshot or none");
DEFINE_string(sighup_effect, "snapshot", "What SIGHUP does: stop, snapshot or none");

namespace caffe {
namespace {

constexpr int kMostSolvers = 256;

SolverAction::Enum ParseEffect(const char* flag, const string& effect) {
  const map<string, SolverAction::Enum> actions = {
      {"stop", SolverAction::STOP},
      {"snapshot", SolverAction::SNAPSHOT},
      {"none", SolverAction::NONE},
  };
  DOPPIO_REQUIRE(actions.count(effect) > 0, "--{} takes stop, snapshot or none, not \"{}\".", flag,
                 effect);
  return actions.at(effect);
}

void ApplySetFlags(SolverParameter* settings) {
  const string prefix = settings->snapshot_prefix();
  for (const string& assignment : RepeatedFlag("set")) {
    At("--set " + assignment, [&] { OverrideField(assignment, settings); });
    if (assignment.back() != '=') {
      ClearTwinOf(assignment.substr(0, assignment.find('=')), settings);
    }
  }
  // As in the file, a prefix that is a folder, or none, takes the solver's name.
  const std::filesystem::path given = settings->snapshot_prefix();
  std::error_code ignored;
  if (given != prefix && (!given.has_filename() || is_directory(given, ignored))) {
    const std::filesystem::path file = FLAGS_solver;
    settings->set_snapshot_prefix(
        ((given.empty() ? file.parent_path() : given) / file.stem()).string());
  }
}

// The file of --solver, with the flags that override it. Turns --snapshot=latest into a path or
// none.
SolverParameter ReadSolverSettings() {
  const bool latest = FLAGS_snapshot == "latest";
  DOPPIO_REQUIRE(latest || FLAGS_snapshot.empty() || FLAGS_weights.empty(),
                 "give --snapshot to resume a run, or --weights to fine-tune, not both.");
  RequireRole(FLAGS_solver, FileRole::kSolver);
  RequireRole(FLAGS_snapshot, FileRole::kSolverState);
  SolverParameter settings = ReadSolver(FLAGS_solver);
  ApplySetFlags(&settings);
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

// What each rank does, or the only solver.
void Train(Solver<float>* solver) {
  LatestTests tests;
  solver->KeepOnlyOutputs();
  checks::Job job = checks::TrainingJob(solver);
  job.loads_weights = job.loads_weights || !FLAGS_snapshot.empty();
  checks::Check(job, checks::kTrainCommand);
  if (!solver->param().test_initialization() || !FLAGS_snapshot.empty()) {
    DryRunTests(solver);
  }
  if (Caffe::root_solver()) {
    solver->set_observer(MakeTrainingReport(&tests, MakeMetricsRecorder(solver)));
  }
  CatchSignals(ParseEffect("sigint_effect", FLAGS_sigint_effect),
               ParseEffect("sighup_effect", FLAGS_sighup_effect));
  solver->SetActionFunction(TakeSignalledAction);
  solver->Solve(FLAGS_snapshot.empty() ? nullptr : FLAGS_snapshot.c_str());
  const bool terminated =
      solver->ranks() != nullptr ? OnAnyRank(solver->ranks(), WasTerminated()) : WasTerminated();
  if (terminated && !solver->param().snapshot_after_train()) {
    solver->Snapshot();
  }
  PrintTests(tests);
}

// Applies the flags, and checks all that needs no net.
SolverParameter PrepareTraining() {
  ApplyRunFlags(/*on_several_gpus=*/true);
  ParseEffect("sigint_effect", FLAGS_sigint_effect);
  ParseEffect("sighup_effect", FLAGS_sighup_effect);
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
  TrainOnThreads<float>(settings, group, set_up_rank, Train);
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
    Train(std::unique_ptr<Solver<float>>(SolverRegistry<float>::CreateSolver(settings)).get());
  }
}

void RunTrain(const Operands&) {
  UndoDefaultBinding();
  bool left_to_first_rank = false;
  if (LaunchedRanks() > 1) {
    RunAsRank([&](const std::shared_ptr<Communicator>& ranks) {
      Train(CreateRankSolver<float>(PrepareTraining(), ranks).get());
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
