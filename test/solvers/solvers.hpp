// Small solvers for tests, and ways to watch them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <glog/logging.h>

#include "io/prototxt.hpp"
#include "solvers/registry.hpp"
#include "solvers/sgd_solvers.hpp"
#include "test/io/scratch.hpp"
#include "test/nets.hpp"

namespace caffe {

// The loss is the one weight, which starts at 1. So the gradient is always 1.
inline const std::string kSlopeNet = R"(net_param { name: "Slope"
  layer { name: "x" type: "DummyData" top: "x"
          dummy_data_param { shape { dim: 1 dim: 1 } data_filler { value: 1 } } }
  layer { name: "line" type: "InnerProduct" bottom: "x" top: "loss" loss_weight: 1
          inner_product_param { num_output: 1 bias_term: false weight_filler { value: 1 } } } }
)";

// A classifier of random data, with dropout. The bias of "hidden" is frozen.
inline const std::string kNoiseNet = R"(net_param { name: "Noise"
  layer { name: "data" type: "DummyData" top: "data" top: "label"
          dummy_data_param { shape { dim: 4 dim: 6 } shape { dim: 4 }
                             data_filler { type: "gaussian" } data_filler { value: 1 } } }
  layer { name: "hidden" type: "InnerProduct" bottom: "data" top: "hidden"
          param {} param { lr_mult: 0 }
          inner_product_param { num_output: 200 weight_filler { type: "xavier" } } }
  layer { name: "drop" type: "Dropout" bottom: "hidden" top: "hidden" }
  layer { name: "scores" type: "InnerProduct" bottom: "hidden" top: "scores"
          inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
  layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label" top: "loss" } }
)";

inline const std::string kFixedRate = "base_lr: 0.125 lr_policy: 'fixed' ";

template <typename Dtype = float>
std::unique_ptr<SGDSolver<Dtype>> MakeSolver(const SolverParameter& param) {
  return std::unique_ptr<SGDSolver<Dtype>>(
      static_cast<SGDSolver<Dtype>*>(SolverRegistry<Dtype>::CreateSolver(param)));
}

// From the text of "run.prototxt" in the test's own folder. Snapshots are run_iter_N.* there.
inline std::unique_ptr<SGDSolver<float>> MakeSolver(const std::string& text) {
  return MakeSolver(ReadSolver(ScratchFile("run.prototxt", text)));
}

// Every weight of a solver's training net, end to end.
inline std::vector<float> WeightValues(Solver<float>* solver) {
  std::vector<float> all;
  for (const Blob<float>* weight : solver->net()->learnable_params()) {
    const std::vector<float> values = weight->data_tensor().ToVector<float>();
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

// Collects what is logged while it lives.
class LoggedLines : public google::LogSink {
 public:
  LoggedLines() { google::AddLogSink(this); }
  ~LoggedLines() override { google::RemoveLogSink(this); }

  void send(google::LogSeverity severity, const char* path, const char* file, int line,
            const google::LogMessageTime& time, const char* message, size_t length) override {
    lines.emplace_back(message, length);
  }

  std::vector<std::string> lines;
};

class RecordingObserver : public TrainingObserver {
 public:
  static std::shared_ptr<RecordingObserver> Of(Solver<float>* solver) {
    auto observer = std::make_shared<RecordingObserver>();
    solver->set_observer(observer);
    return observer;
  }

  void OnStart(const TrainingStart& given) override { start = given; }
  void OnIteration(const TrainingProgress& progress) override {
    losses.push_back(progress.loss);
    rates.push_back(progress.rate);
  }
  void OnTestResults(const TestResults& results) override { tests.push_back(results); }
  void OnSnapshot(const SnapshotFiles& files) override { snapshots.push_back(files.iteration); }
  void OnEnd(int iteration, bool early) override { stopped_early = early; }

  TrainingStart start = {};
  std::vector<double> losses;
  std::vector<double> rates;
  std::vector<TestResults> tests;
  std::vector<int> snapshots;
  bool stopped_early = false;
};

}  // namespace caffe
