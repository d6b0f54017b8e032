#include "tools/training.hpp"

#include <filesystem>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "report/metrics_recorder.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/epochs.hpp"
#include "solvers/ranks.hpp"
#include "solvers/testing/dry_run.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/field_overrides.hpp"
#include "tools/signals.hpp"

DEFINE_string(set, "", "FIELD=VALUE overrides a field of the solver; give it as often as needed");
DEFINE_string(sigint_effect, "stop", "What Ctrl-C does: stop, snapshot or none");
DEFINE_string(sighup_effect, "snapshot", "What SIGHUP does: stop, snapshot or none");

namespace caffe {
namespace {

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

}  // namespace

void ApplySetFlags(const std::string& solver_file, SolverParameter* settings) {
  const string prefix = settings->snapshot_prefix();
  for (const string& assignment : RepeatedFlag("set")) {
    At("--set " + assignment, [&] { OverrideField(assignment, settings); });
    if (assignment.back() != '=') {
      ClearEpochCounterpart(assignment.substr(0, assignment.find('=')), settings);
    }
  }
  // As in the file, a prefix that is a folder, or none, takes the solver's name.
  const std::filesystem::path given = settings->snapshot_prefix();
  std::error_code ignored;
  if (given != prefix && (!given.has_filename() || is_directory(given, ignored))) {
    const std::filesystem::path file = solver_file;
    settings->set_snapshot_prefix(
        ((given.empty() ? file.parent_path() : given) / file.stem()).string());
  }
}

void CheckSignalFlags() {
  ParseEffect("sigint_effect", FLAGS_sigint_effect);
  ParseEffect("sighup_effect", FLAGS_sighup_effect);
}

LatestTests Train(const std::string& snapshot, Solver<float>* solver) {
  LatestTests tests;
  solver->KeepOnlyOutputs();
  checks::Job job = checks::TrainingJob(solver);
  job.loads_weights = job.loads_weights || !snapshot.empty();
  checks::Check(job, checks::kTrainCommand);
  if (!solver->param().test_initialization() || !snapshot.empty()) {
    DryRunTests(solver);
  }
  if (Caffe::root_solver()) {
    solver->set_observer(MakeTrainingReport(&tests, MakeMetricsRecorder(solver)));
  }
  CatchSignals(ParseEffect("sigint_effect", FLAGS_sigint_effect),
               ParseEffect("sighup_effect", FLAGS_sighup_effect));
  solver->SetActionFunction(TakeSignalledAction);
  solver->Solve(snapshot.empty() ? nullptr : snapshot.c_str());
  const bool terminated =
      solver->ranks() != nullptr ? OnAnyRank(solver->ranks(), WasTerminated()) : WasTerminated();
  if (terminated && !solver->param().snapshot_after_train()) {
    solver->Snapshot();
  }
  return tests;
}

}  // namespace caffe
