#pragma once

#include <functional>
#include <optional>

#include "framework/net.hpp"
#include "solvers/epochs.hpp"
#include "solvers/observer.hpp"
#include "solvers/parallel/communicator.hpp"
#include "solvers/testing/monitor.hpp"

namespace caffe {

// Runs a solver's test nets, and tracks their results for `snapshot_best` and `early_stopping`.
template <typename Dtype>
class Tester {
 public:
  // `options` and `nets` are the solver's, and outlive the tester. `given` has the options as the
  // user wrote them: if it has no test_iter, each test reads its records once, and `options` gets
  // the number of batches that this takes.
  Tester(const SolverParameter& given, SolverParameter* options,
         const vector<shared_ptr<Net<Dtype>>>* nets);

  // Call it while the solver still has the old options.
  void BeforeOptionsChange(const SolverParameter& changed);

  // Runs one net's batches, split among `ranks` if that is not null. Calls `should_stop` before
  // each batch, equally often on every rank, and returns nullopt if the test was stopped.
  std::optional<TestResults> Run(int net_id, int iteration, Communicator* ranks,
                                 const std::function<bool()>& should_stop) const;

  // Passes the results to the monitor, if it tracks that net. Returns whether they are a new best.
  bool RecordResults(const TestResults& results);
  // Whether `early_stopping` tests have run without an improvement.
  bool should_stop_early() const { return monitor_ && monitor_->is_out_of_patience(); }
  // Whether each test reads all its records once, because no test_iter was given.
  bool makes_whole_passes() const { return !whole_passes_.empty(); }
  // Null unless an option needs one.
  Monitor* monitor() { return monitor_ ? &*monitor_ : nullptr; }

 private:
  const SolverParameter& options_;
  const vector<shared_ptr<Net<Dtype>>>& nets_;
  vector<FullTestPass> whole_passes_;  // For each net, if the options give no test_iter.
  std::optional<Monitor> monitor_;
};

}  // namespace caffe
