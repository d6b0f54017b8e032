#pragma once

#include <string>

#include "framework/net.hpp"
#include "solvers/observer.hpp"

namespace caffe {

// Tracks one output of the first test net, for `snapshot_best` and `early_stopping`.
class Monitor {
 public:
  // Whether the options need a monitor.
  static bool IsWanted(const SolverParameter& solver);

  // Throws unless there is a test net, and `monitor` names one of its outputs or the output to
  // monitor can be inferred.
  template <typename Dtype>
  Monitor(const SolverParameter& solver, const vector<shared_ptr<Net<Dtype>>>& test_nets);

  // Records results of the first test net. Only the first test of each iteration counts.
  void Add(const TestResults& results);

  // The best test so far. Its iteration is -1 until there has been a test.
  BestTest best() const { return best_; }
  bool is_out_of_patience() const { return patience_ > 0 && tests_since_best_ >= patience_; }

  void SaveState(StatePart* part) const;
  // Ignores state that was saved while monitoring a different output or goal.
  void RestoreState(const StatePart& part);

 private:
  BestTest best_ = {"", -1, 0};
  bool highest_ = false;
  int64_t patience_;
  int64_t tests_since_best_ = 0;
  int last_iteration_ = -1;
};

}  // namespace caffe
