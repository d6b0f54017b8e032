#include "solvers/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <glog/logging.h>

#include "base/text.hpp"
#include "solvers/option_place.hpp"

namespace caffe {
namespace {

struct RatePolicy {
  const char* name;
  // The multiple of base_lr at iteration t.
  double (*factor)(const SolverParameter& solver, int t);
};

double SteppedFactor(const SolverParameter& solver, int t) {
  return std::pow(solver.gamma(), ScheduleStep(solver, t));
}

constexpr RatePolicy kRatePolicies[] = {
    {"fixed", [](const SolverParameter& solver, int t) { return 1.0; }},
    {"step", &SteppedFactor},
    {"multistep", &SteppedFactor},
    {"exp", [](const SolverParameter& solver, int t) { return std::pow(solver.gamma(), t); }},
    {"inv", [](const SolverParameter& solver,
               int t) { return std::pow(1 + double{solver.gamma()} * t, -solver.power()); }},
    {"poly",
     [](const SolverParameter& solver, int t) {
       return std::pow(1 - static_cast<double>(t) / solver.max_iter(), solver.power());
     }},
    {"sigmoid",
     [](const SolverParameter& solver, int t) {
       return 1 / (1 + std::exp(-double{solver.gamma()} * (t - solver.stepsize())));
     }},
    {"plateau", [](const SolverParameter& solver, int t) { return 1.0; }},
    {"cosine",
     [](const SolverParameter& solver, int t) {
       return (1 + std::cos(M_PI * std::min(t, solver.max_iter()) / solver.max_iter())) / 2;
     }},
};

const RatePolicy& PolicyOf(const SolverParameter& solver) {
  for (const RatePolicy& policy : kRatePolicies) {
    if (solver.lr_policy() == policy.name) {
      return policy;
    }
  }
  std::vector<std::string> names;
  for (const RatePolicy& policy : kRatePolicies) {
    names.emplace_back(policy.name);
  }
  const std::string problem = solver.has_lr_policy()
                                  ? fmt::format("unknown lr_policy \"{}\".{}", solver.lr_policy(),
                                                DidYouMean(solver.lr_policy(), names))
                                  : "there is no lr_policy.";
  Fail("{}: {} The policies are {}.", PlaceOf(solver, "lr_policy"), problem,
       fmt::join(names, ", "));
}

// Caffe takes at most one step an iteration, so a repeated stepvalue takes effect one later.
int StepValuesReached(const SolverParameter& solver, int iteration) {
  int64_t taken_at = -1;
  for (int step = 0; step < solver.stepvalue_size(); ++step) {
    taken_at = std::max<int64_t>(taken_at + 1, solver.stepvalue(step));
    if (taken_at > iteration) {
      return step;
    }
  }
  return solver.stepvalue_size();
}

// Past its end, Caffe's "poly" turns negative or rises again, if its power is whole. Any other
// power gives no rate there, which is an error.
int WithinPolicy(const SolverParameter& solver, int iteration) {
  const bool whole_power = solver.power() >= 1 && solver.power() == std::floor(solver.power());
  if (solver.lr_policy() != "poly" || !whole_power || iteration <= solver.max_iter()) {
    return iteration;
  }
  LOG_FIRST_N(WARNING, 1) << PlaceOf(solver, "max_iter")
                          << ": lr_policy \"poly\" ends at max_iter, " << solver.max_iter()
                          << ", so the rate stays at " << solver.min_lr() << " from there on.";
  return solver.max_iter();
}

// Before any warm-up.
double PolicyRate(const SolverParameter& solver, int iteration, int plateaus) {
  const double base = solver.base_lr();
  const double least = solver.min_lr();
  if (iteration < solver.rampup_interval()) {
    const double progress = static_cast<double>(iteration) / solver.rampup_interval();
    return solver.rampup_lr() + (base - solver.rampup_lr()) * progress * progress;
  }
  const double factor =
      PolicyOf(solver).factor(solver, iteration) * std::pow(solver.gamma(), plateaus);
  const bool ends_on_least = solver.lr_policy() == "poly" || solver.lr_policy() == "cosine";
  return ends_on_least ? least + (base - least) * factor : base * factor;
}

void CheckRateLimits(const SolverParameter& solver) {
  DOPPIO_REQUIRE_OPTION(
      solver, "min_lr",
      solver.min_lr() == 0 || (solver.min_lr() > 0 && solver.min_lr() <= solver.base_lr()),
      "min_lr is {}, but must be from 0 to base_lr, {}.", solver.min_lr(), solver.base_lr());
  DOPPIO_REQUIRE_OPTION(solver, "rampup_interval",
                        solver.warmup_iter() == 0 || solver.rampup_interval() <= 0,
                        "it has both a warm-up and a rampup_interval. Keep one.");
}

}  // namespace

void CheckSchedule(const SolverParameter& solver) {
  const std::string policy = PolicyOf(solver).name;
  CheckRateLimits(solver);
  DOPPIO_REQUIRE_OPTION(solver, "lr_policy", policy != "cosine" || solver.max_iter() > 0,
                        "lr_policy \"cosine\" needs a max_iter or max_epochs above 0 to end at.");
  if (policy == "step" || policy == "sigmoid") {
    DOPPIO_REQUIRE_OPTION(
        solver, solver.has_stepsize() ? "stepsize" : "lr_policy", solver.stepsize() > 0,
        "stepsize is {}, but lr_policy \"{}\" needs at least 1.", solver.stepsize(), policy);
  }
  if (policy == "step" || policy == "multistep" || policy == "exp" || policy == "inv" ||
      policy == "plateau") {
    DOPPIO_REQUIRE_OPTION(solver, "gamma", solver.gamma() >= 0,
                          "gamma is {}, but must not be negative with lr_policy \"{}\".",
                          solver.gamma(), policy);
  }
}

int ScheduleStep(const SolverParameter& solver, int iteration) {
  if (solver.lr_policy() == "step") {
    return iteration / std::max(solver.stepsize(), 1);
  }
  return solver.lr_policy() == "multistep" ? StepValuesReached(solver, iteration) : 0;
}

double LearningRate(const SolverParameter& solver, int iteration) {
  return LearningRate(solver, iteration, 0);
}

double LearningRate(const SolverParameter& solver, int iteration, int plateaus) {
  double rate = PolicyRate(solver, WithinPolicy(solver, iteration), plateaus);
  DOPPIO_REQUIRE_OPTION(solver, "lr_policy", std::isfinite(rate),
                        "lr_policy \"{}\" has no finite rate at iteration {}, with gamma {}, power "
                        "{} and max_iter {}.",
                        solver.lr_policy(), iteration, solver.gamma(), solver.power(),
                        solver.max_iter());
  if (solver.min_lr() > 0) {
    rate = std::max<double>(rate, solver.min_lr());
  }
  const double updates = iteration + 1.0;
  return updates < solver.warmup_iter() ? rate * updates / solver.warmup_iter() : rate;
}

}  // namespace caffe
