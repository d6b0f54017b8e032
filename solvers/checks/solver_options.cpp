// Options that are each valid, but do not train as they read.
#include <climits>

#include "solvers/checks/problems.hpp"
#include "solvers/option_place.hpp"
#include "solvers/schedule.hpp"

namespace caffe::checks {
namespace {

Error ProblemOfOption(const SolverParameter& solver, const char* option, const string& cause,
                      int index = 0) {
  return Error(cause).At(PlaceOf(solver, option, index));
}

// Whether the policy multiplies the rate by gamma before the run ends.
bool AppliesGamma(const SolverParameter& solver) {
  const int last = solver.has_max_iter() ? solver.max_iter() - 1 : INT_MAX;
  return ScheduleStep(solver, last) > 0 || (solver.lr_policy() == "exp" && last > 0) ||
         (solver.lr_policy() == "plateau" && !solver.plateau_winsize().empty());
}

// The option without which the policy keeps the rate constant, if that is missing.
const char* MissingScheduleOption(const SolverParameter& solver) {
  const string& policy = solver.lr_policy();
  if (policy == "multistep" && solver.stepvalue().empty()) {
    return "stepvalue";
  }
  if (policy == "plateau" && solver.plateau_winsize().empty()) {
    return "plateau_winsize";
  }
  return (policy == "poly" || policy == "inv") && !solver.has_power() ? "power" : nullptr;
}

}  // namespace

// A solver with no base_lr either is there to run tests, or to save the fillers' weights.
Problems NoLength(const Job& job) {
  if (job.solver.has_max_iter() ? job.solver.max_iter() >= 0 : !job.solver.has_base_lr()) {
    return {};
  }
  return {ProblemOfOption(
      job.solver, "max_iter",
      fmt::format("{}, so nothing would be trained. Give the length of the run, or max_iter: 0 to "
                  "run only the tests.",
                  job.solver.has_max_iter() ? "max_iter is negative" : "there is no max_iter"))};
}

Problems RateOfZero(const Job& job) {
  const SolverParameter& solver = job.solver;
  if (!solver.has_base_lr()) {
    return {ProblemOfOption(solver, "base_lr",
                            "there is no base_lr, so the net would not learn. Give the learning "
                            "rate, or base_lr: 0 to leave the weights as they are.")};
  }
  if (!solver.has_gamma() && solver.base_lr() != 0 && AppliesGamma(solver)) {
    return {ProblemOfOption(solver, "lr_policy",
                            fmt::format("there is no gamma, so lr_policy \"{}\" would drop the "
                                        "learning rate to 0. Give one, such as gamma: 0.1.",
                                        solver.lr_policy()))};
  }
  if (solver.clip_gradients() == 0) {
    return {ProblemOfOption(solver, "clip_gradients",
                            "clip_gradients is 0, so every gradient would be 0 too. To clip "
                            "nothing, leave it out.")};
  }
  return {};
}

Problems UnorderedSteps(const Job& job) {
  const SolverParameter& solver = job.solver;
  for (int i = 1; i < solver.stepvalue_size() && solver.lr_policy() == "multistep"; ++i) {
    const bool is_reached = !solver.has_max_iter() || solver.stepvalue(i) < solver.max_iter();
    if (solver.stepvalue(i) < solver.stepvalue(i - 1) && is_reached) {
      const string cause = fmt::format(
          "stepvalue {} comes after {}, and would wait for it. List them in "
          "increasing order.",
          solver.stepvalue(i), solver.stepvalue(i - 1));
      return {ProblemOfOption(solver, "stepvalue", cause, i)};
    }
  }
  return {};
}

Problems OptionsWithNoEffect(const Job& job) {
  const SolverParameter& solver = job.solver;
  Problems problems;
  if (solver.test_interval() > 0 && solver.test_iter().empty()) {
    problems.push_back(ProblemOfOption(
        solver, "test_interval",
        "there is a test_interval but no test_iter, so the net is never tested. Add one, or give "
        "test_interval_epochs instead, to test on every record."));
  }
  if (const char* const missing = MissingScheduleOption(solver)) {
    problems.push_back(
        ProblemOfOption(solver, "lr_policy",
                        fmt::format("there is no {}, so lr_policy \"{}\" never changes the rate.",
                                    missing, solver.lr_policy())));
  }
  if (solver.lr_policy() != "multistep" && !solver.stepvalue().empty()) {
    problems.push_back(ProblemOfOption(
        solver, "stepvalue",
        fmt::format("lr_policy \"{}\" ignores stepvalue, which is for \"multistep\".",
                    solver.lr_policy())));
  }
  return problems;
}

Problems NothingLeftToTrain(const Job& job) {
  if (job.iteration == 0 || job.iteration < job.solver.max_iter()) {
    return {};
  }
  return {ProblemOfOption(job.solver, "max_iter",
                          fmt::format("max_iter is {} and the run is already at iteration {}, so "
                                      "nothing is trained. Raise max_iter to go on.",
                                      job.solver.max_iter(), job.iteration))};
}

}  // namespace caffe::checks
