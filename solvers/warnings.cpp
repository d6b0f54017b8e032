#include "solvers/warnings.hpp"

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

}  // namespace

void WarnOfDoubtfulOptions(const SolverParameter& solver, bool has_loss) {
  LOG_IF(WARNING, !has_loss)
      << PlaceOf(solver, solver.has_train_net() ? "train_net" : "net")
      << ": the training net has no loss, so it will not learn. Add a loss layer or a loss_weight.";
  LOG_IF(WARNING, solver.test_interval() > 0 && solver.test_iter().empty())
      << PlaceOf(solver, "test_interval")
      << ": there is a test_interval but no test_iter, so the net is never tested.";
  LOG_IF(WARNING, solver.momentum() >= 1)
      << PlaceOf(solver, "momentum") << ": momentum is " << solver.momentum()
      << ", so old gradients never fade. It is usually less than 1, such as 0.9.";
  if (solver.lr_policy() == "multistep") {
    WarnOfUnorderedSteps(solver);
  }
}

void WarnOfEmptyRun(const SolverParameter& solver, int iteration) {
  LOG_IF(WARNING, !solver.has_max_iter())
      << PlaceOf(solver, "max_iter") << ": there is no max_iter, so nothing is trained.";
  LOG_IF(WARNING, solver.has_max_iter() && iteration > 0 && iteration >= solver.max_iter())
      << PlaceOf(solver, "max_iter") << ": max_iter is " << solver.max_iter()
      << " and the run is already at iteration " << iteration
      << ", so nothing is trained. Raise max_iter to go on.";
}

}  // namespace caffe
