#include "solvers/options.hpp"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "io/text/forks.hpp"
#include "solvers/option_place.hpp"
#include "solvers/schedule.hpp"
#include "solvers/testing/average_precision.hpp"

namespace caffe {
namespace {

void CheckTrainNetOptions(const SolverParameter& solver) {
  std::vector<std::string> given;
  for (const auto& [name, has] : {std::pair("net", solver.has_net()),
                                  {"net_param", solver.has_net_param()},
                                  {"train_net", solver.has_train_net()},
                                  {"train_net_param", solver.has_train_net_param()}}) {
    if (has) {
      given.emplace_back(name);
    }
  }
  DOPPIO_REQUIRE_OPTION(solver, "net", !given.empty(),
                        "there is no net to train. Give net, net_param, train_net or "
                        "train_net_param.");
  DOPPIO_REQUIRE_OPTION(solver, given[1], given.size() == 1,
                        "{} each give a net to train. Keep one.", fmt::join(given, " and "));
}

void CheckTestOptions(const SolverParameter& solver) {
  const int named = solver.test_net_size() + solver.test_net_param_size();
  const int tests = solver.test_iter_size();
  // Each test_iter beyond those of the named test nets is for a copy of `net`.
  const bool has_generic_net = solver.has_net() || solver.has_net_param();
  DOPPIO_REQUIRE_OPTION(solver, tests > 0 ? "test_iter" : "test_net",
                        tests == named || (has_generic_net && tests > named),
                        "it has {} and {}. Give one test_iter for each test net.",
                        Counted(named, "test net"), Counted(tests, "test_iter"));
  DOPPIO_REQUIRE_OPTION(
      solver, "test_state", solver.test_state().empty() || solver.test_state_size() == tests,
      "it has {} and {}. Give one test_state for each test_iter, or none.",
      Counted(solver.test_state_size(), "test_state"), Counted(tests, "test_iter"));
  DOPPIO_REQUIRE_OPTION(solver, solver.has_test_interval() ? "test_interval" : "test_iter",
                        tests == 0 || solver.test_interval() > 0,
                        "test_interval is {}, but must be at least 1 when there is a test_iter.",
                        solver.test_interval());
  DOPPIO_REQUIRE_OPTION(solver, "eval_type",
                        solver.eval_type() == "classification" || solver.eval_type() == "detection",
                        "eval_type is \"{}\", but must be \"classification\" or \"detection\".",
                        solver.eval_type());
  At(PlaceOf(solver, "ap_version"), [&] { CheckApVersion(solver.ap_version()); });
  for (int i = 0; i < tests; ++i) {
    DOPPIO_REQUIRE(solver.test_iter(i) >= 0, "{}: test_iter is {}, but must not be negative.",
                   PlaceOf(solver, "test_iter", i), solver.test_iter(i));
  }
}

void CheckNumbersAreFinite(const SolverParameter& solver) {
  for (const auto& [name, value] : {std::pair("base_lr", solver.base_lr()),
                                    {"gamma", solver.gamma()},
                                    {"power", solver.power()},
                                    {"momentum", solver.momentum()},
                                    {"weight_decay", solver.weight_decay()},
                                    {"delta", solver.delta()},
                                    {"rampup_lr", solver.rampup_lr()}}) {
    DOPPIO_REQUIRE_OPTION(solver, name, std::isfinite(value), "{} is {}, but must be finite.", name,
                          value);
  }
}

void CheckFraction(const SolverParameter& solver, const char* name, float value) {
  DOPPIO_REQUIRE_OPTION(solver, name, value >= 0 && value < 1,
                        "{} is {}, but must be at least 0 and less than 1.", name, value);
}

void CheckNoMomentum(const SolverParameter& solver, const char* type) {
  DOPPIO_REQUIRE_OPTION(solver, "momentum", solver.momentum() == 0,
                        "momentum is {}, but {} has no momentum. Remove it.", solver.momentum(),
                        type);
}

}  // namespace

void CheckSolverOptions(const SolverParameter& solver) {
  CheckTrainNetOptions(solver);
  CheckTestOptions(solver);
  CheckNumbersAreFinite(solver);
  CheckFraction(solver, "ema_decay", solver.ema_decay());
  for (const UnimplementedOption& option : UnimplementedOptions(solver)) {
    Fail("{}: {} Leave it out.", PlaceOf(solver, option.field), option.cause);
  }
  for (const auto& [name, value] :
       {std::pair("iter_size", solver.iter_size()), {"average_loss", solver.average_loss()}}) {
    DOPPIO_REQUIRE_OPTION(solver, name, value >= 1, "{} is {}, but must be at least 1.", name,
                          value);
  }
  if (solver.has_lr_policy()) {
    CheckSchedule(solver);
  }
}

void CheckRuleOptions(const SolverParameter& solver, kernels::UpdateRule rule) {
  const std::string& penalty = solver.regularization_type();
  DOPPIO_REQUIRE_OPTION(solver, "regularization_type",
                        solver.weight_decay() == 0 || penalty == "L1" || penalty == "L2",
                        "regularization_type is \"{}\", but must be \"L1\" or \"L2\".", penalty);
  if (rule == kernels::UpdateRule::kAdaGrad) {
    CheckNoMomentum(solver, "AdaGrad");
  } else if (rule == kernels::UpdateRule::kRmsProp) {
    CheckNoMomentum(solver, "RMSProp");
    CheckFraction(solver, "rms_decay", solver.rms_decay());
  } else if (rule == kernels::UpdateRule::kAdam) {
    DOPPIO_REQUIRE_OPTION(solver, "momentum", std::abs(solver.momentum()) < 1,
                          "momentum is {}, but for Adam must be more than -1 and less than 1.",
                          solver.momentum());
    CheckFraction(solver, "momentum2", solver.momentum2());
  }
}

SolverParameter OptionsOfAdamW(SolverParameter solver) {
  DOPPIO_REQUIRE_OPTION(
      solver, "regularization_type", solver.regularization_type() == "L2",
      "regularization_type is \"{}\", but AdamW has a decay of its own. Remove it.",
      solver.regularization_type());
  if (!solver.has_momentum()) {
    solver.set_momentum(0.9);
  }
  return solver;
}

}  // namespace caffe
