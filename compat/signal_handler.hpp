#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// While a SignalHandler exists, SIGINT and SIGHUP request these actions from a solver. Only one may
// exist at a time.
class SignalHandler {
 public:
  SignalHandler(SolverAction::Enum on_sigint, SolverAction::Enum on_sighup);
  SignalHandler(const SignalHandler&) = delete;
  SignalHandler& operator=(const SignalHandler&) = delete;
  ~SignalHandler();

  // For Solver::SetActionFunction. It reports each signal once.
  ActionCallback GetActionFunction() const;

 private:
  using Handler = void (*)(int);

  SolverAction::Enum on_sigint_;
  SolverAction::Enum on_sighup_;
  Handler earlier_sigint_;
  Handler earlier_sighup_;
};

}  // namespace caffe
