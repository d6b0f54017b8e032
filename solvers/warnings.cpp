#include "solvers/warnings.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <glog/logging.h>

#include "solvers/option_place.hpp"

namespace caffe {
namespace {

void WarnOfUnorderedSteps(const SolverParameter& solver) {
  for (int i = 1; i < solver.stepvalue_size(); ++i) {
    if (solver.stepvalue(i) <= solver.stepvalue(i - 1)) {
      LOG(WARNING) << PlaceOf(solver, "stepvalue", i) << ": stepvalue " << solver.stepvalue(i)
                   << " comes after " << solver.stepvalue(i - 1)
                   << ", and waits for it. List them in increasing order.";
      return;
    }
  }
}

void WarnOfNegativeOptions(const SolverParameter& solver) {
  for (const auto& [name, value] : {std::pair<const char*, double>("base_lr", solver.base_lr()),
                                    {"weight_decay", solver.weight_decay()},
                                    {"momentum", solver.momentum()},
                                    {"snapshot", solver.snapshot()}}) {
    LOG_IF(WARNING, value < 0) << PlaceOf(solver, name) << ": " << name << " is " << value
                               << ". It is usually positive.";
  }
}

void WarnOfFixedRate(const SolverParameter& solver) {
  const std::string& policy = solver.lr_policy();
  const char* missing = nullptr;
  if (policy == "multistep" && solver.stepvalue().empty()) {
    missing = "stepvalue";
  } else if (policy == "plateau" && solver.plateau_winsize().empty()) {
    missing = "plateau_winsize";
  } else if ((policy == "poly" || policy == "inv") && !solver.has_power()) {
    missing = "power";
  }
  LOG_IF(WARNING, missing != nullptr)
      << PlaceOf(solver, "lr_policy") << ": there is no " << missing << ", so lr_policy \""
      << policy << "\" never changes the rate.";
}

}  // namespace

void WarnOfDoubtfulOptions(const SolverParameter& solver, bool has_loss) {
  LOG_IF(WARNING, !has_loss)
      << PlaceOf(solver, solver.has_train_net() ? "train_net" : "net")
      << ": the training net has no loss, so it will not learn. Add a loss layer or a loss_weight.";
  LOG_IF(WARNING, solver.test_interval() > 0 && solver.test_iter().empty())
      << PlaceOf(solver, "test_interval")
      << ": there is a test_interval but no test_iter, so the net is never tested. Add one, or "
         "give test_interval_epochs instead, to test on every record.";
  LOG_IF(WARNING, solver.momentum() >= 1)
      << PlaceOf(solver, "momentum") << ": momentum is " << solver.momentum()
      << ", so old gradients never fade. It is usually less than 1, such as 0.9.";
  LOG_IF(WARNING, solver.clip_gradients() == 0)
      << PlaceOf(solver, "clip_gradients")
      << ": clip_gradients is 0, so every gradient is too. To clip nothing, leave it out.";
  LOG_IF(WARNING, std::count(solver.test_iter().begin(), solver.test_iter().end(), 0) > 0)
      << PlaceOf(solver, "test_iter") << ": a test_iter is 0, so that test runs no batch.";
  WarnOfNegativeOptions(solver);
  WarnOfFixedRate(solver);
  if (solver.lr_policy() == "multistep") {
    WarnOfUnorderedSteps(solver);
  } else {
    LOG_IF(WARNING, !solver.stepvalue().empty())
        << PlaceOf(solver, "stepvalue") << ": lr_policy \"" << solver.lr_policy()
        << "\" ignores stepvalue, which is for \"multistep\".";
  }
}

void WarnOfEmptyRun(const SolverParameter& solver, int iteration) {
  LOG_IF(WARNING, !solver.has_max_iter())
      << PlaceOf(solver, "max_iter") << ": there is no max_iter, so nothing is trained.";
  LOG_IF(WARNING, solver.max_iter() < 0)
      << PlaceOf(solver, "max_iter") << ": max_iter is negative, so nothing is trained.";
  LOG_IF(WARNING, solver.has_max_iter() && iteration > 0 && iteration >= solver.max_iter())
      << PlaceOf(solver, "max_iter") << ": max_iter is " << solver.max_iter()
      << " and the run is already at iteration " << iteration
      << ", so nothing is trained. Raise max_iter to go on.";
}

}  // namespace caffe
