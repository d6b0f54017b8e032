#include "solvers/testing/monitor.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/state_part.hpp"
#include "solvers/option_place.hpp"

namespace caffe {
namespace {

// The type of the last layer that writes the blob.
template <typename Dtype>
string WriterType(const Net<Dtype>& net, int blob) {
  string type;
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const vector<int>& tops = net.top_ids(layer);
    if (std::count(tops.begin(), tops.end(), blob) > 0) {
      type = net.layers()[layer]->type();
    }
  }
  return type;
}

// Whether a test reports one number for the blob.
template <typename Dtype>
bool IsOneNumber(const Net<Dtype>& net, int blob) {
  return net.blobs()[blob]->dims().count() == 1 ||
         IsKind(WriterType(net, blob), LayerKind::kDetectionMetric);
}

// The first accuracy, or else the first loss, or else -1.
template <typename Dtype>
int EvidentOutput(const Net<Dtype>& net) {
  int loss = -1;
  for (const int blob : net.output_blob_indices()) {
    const string type = WriterType(net, blob);
    const bool is_metric =
        IsKind(type, LayerKind::kClassificationMetric) || IsKind(type, LayerKind::kDetectionMetric);
    if (is_metric && IsOneNumber(net, blob)) {
      return blob;
    }
    if (loss < 0 && net.blob_loss_weights()[blob] != 0) {
      loss = blob;
    }
  }
  return loss;
}

template <typename Dtype>
int MonitoredOutput(const SolverParameter& solver, const Net<Dtype>& net) {
  vector<string> names;
  for (const int blob : net.output_blob_indices()) {
    names.push_back(net.blob_names()[blob]);
    if (names.back() == solver.monitor()) {
      return blob;
    }
  }
  DOPPIO_REQUIRE_OPTION(solver, "monitor", !solver.has_monitor(),
                        "monitor is \"{}\", but the first test net's outputs are [{}].{}",
                        solver.monitor(), fmt::join(names, ", "),
                        DidYouMean(solver.monitor(), names));
  const int evident = EvidentOutput(net);
  DOPPIO_REQUIRE_OPTION(solver, "monitor", evident >= 0,
                        "the first test net has no accuracy and no loss to go by. Set monitor to "
                        "one of its outputs, [{}].",
                        fmt::join(names, ", "));
  return evident;
}

}  // namespace

bool Monitor::IsWanted(const SolverParameter& solver) {
  return solver.snapshot_best() || solver.early_stopping() > 0;
}

template <typename Dtype>
Monitor::Monitor(const SolverParameter& solver, const vector<shared_ptr<Net<Dtype>>>& test_nets)
    : patience_(solver.early_stopping()) {
  const char* const option = solver.snapshot_best() ? "snapshot_best" : "early_stopping";
  DOPPIO_REQUIRE_OPTION(solver, option, !test_nets.empty() && solver.test_iter(0) > 0,
                        "{} goes by a test, but there is none. Set test_iter and test_interval.",
                        option);
  const Net<Dtype>& net = *test_nets[0];
  const int blob = MonitoredOutput(solver, net);
  best_.output = net.blob_names()[blob];
  DOPPIO_REQUIRE_OPTION(solver, "monitor", IsOneNumber(net, blob),
                        "the output \"{}\" is {}, but monitor needs one number.", best_.output,
                        net.blobs()[blob]->dims());
  const string type = WriterType(net, blob);
  const bool is_loss = net.blob_loss_weights()[blob] > 0 || IsKind(type, LayerKind::kLoss);
  highest_ = solver.monitor_goal() == SolverParameter::AUTO
                 ? !is_loss
                 : solver.monitor_goal() == SolverParameter::HIGHEST;
}

void Monitor::Add(const TestResults& results) {
  const auto output =
      std::find_if(results.outputs.begin(), results.outputs.end(),
                   [&](const OutputValue& candidate) { return candidate.name == best_.output; });
  if (results.iteration <= last_iteration_ || output == results.outputs.end()) {
    return;
  }
  last_iteration_ = results.iteration;
  const bool better = highest_ ? output->value > best_.value : output->value < best_.value;
  if (best_.iteration < 0 ? std::isfinite(output->value) : better) {
    best_.iteration = results.iteration;
    best_.value = output->value;
    tests_since_best_ = 0;
  } else {
    ++tests_since_best_;
  }
}

void Monitor::SaveState(StatePart* part) const {
  part->add_text(best_.output);
  part->add_real(best_.value);
  part->add_integer(highest_ ? 1 : 0);
  part->add_integer(best_.iteration);
  part->add_integer(last_iteration_);
  part->add_integer(tests_since_best_);
}

void Monitor::RestoreState(const StatePart& part) {
  if (TextOf(part, 0) == best_.output && (IntegerOf(part, 0) != 0) == highest_) {
    best_.value = RealOf(part, 0);
    best_.iteration = static_cast<int>(IntegerOf(part, 1));
    last_iteration_ = static_cast<int>(IntegerOf(part, 2));
    tests_since_best_ = CountOf(part, 3);
  }
}

template Monitor::Monitor(const SolverParameter&, const vector<shared_ptr<Net<float>>>&);
template Monitor::Monitor(const SolverParameter&, const vector<shared_ptr<Net<double>>>&);

}  // namespace caffe
