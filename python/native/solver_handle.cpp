#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "base/check.hpp"
#include "io/prototxt.hpp"
#include "python/native/bindings.hpp"
#include "python/native/interruption.hpp"
#include "python/native/net_handle.hpp"
#include "python/native/training_record.hpp"
#include "solvers/registry.hpp"

namespace caffe::python {
namespace {

// Python keeps the functions alive, where its collector can see a cycle through them.
class IterationCallback : public Solver<float>::Callback {
 public:
  IterationCallback(py::handle start, py::handle gradients_ready)
      : start_(start), gradients_ready_(gradients_ready) {}

 protected:
  void on_start() override {
    const GilHeld gil;
    Call(start_);
  }
  void on_gradients_ready() override {
    const GilHeld gil;
    Call(gradients_ready_);
  }

 private:
  py::handle start_;
  py::handle gradients_ready_;
};

struct SolverHandle {
  std::shared_ptr<Solver<float>> solver;
  std::shared_ptr<TrainingRecord> record = std::make_shared<TrainingRecord>(solver.get());
  vector<std::shared_ptr<IterationCallback>> callbacks = {};
  std::shared_ptr<std::atomic<bool>> stopping = std::make_shared<std::atomic<bool>>(false);
};

// `source` is a path, or else a serialised SolverParameter. A `type` overrules its own.
SolverHandle BuildSolver(const string& source, bool is_path, const std::optional<string>& type) {
  SolverParameter options = is_path ? ReadSolver(source) : SolverParameter();
  DOPPIO_REQUIRE(is_path || options.ParseFromString(source), "this is not a SolverParameter.");
  if (type) {
    options.clear_solver_type();
    options.set_type(*type);
  }
  return {std::shared_ptr<Solver<float>>(SolverRegistry<float>::CreateSolver(options))};
}

// Training stops between two iterations, as the command's does, once `stopping` is set or a
// signal's handler has raised an exception. That is thrown afterwards.
template <typename Training>
void TrainInterruptibly(const SolverHandle& handle, Training training) {
  const auto raised = std::make_shared<std::exception_ptr>();
  handle.solver->SetActionFunction(
      [raised, stopping = handle.stopping, interruption = Interruption()]() mutable {
        try {
          interruption.Check();
        } catch (const py::error_already_set&) {
          *raised = std::current_exception();
        }
        return *raised || *stopping ? SolverAction::STOP : SolverAction::NONE;
      });
  training();
  if (*raised) {
    std::rethrow_exception(std::exchange(*raised, nullptr));
  }
}

void StepSolver(const SolverHandle& handle, int iterations) {
  if (iterations > 0) {
    handle.record->BeforeStep();
  }
  TrainInterruptibly(handle, [&] { handle.solver->Step(iterations); });
}

void Solve(const SolverHandle& handle, const std::optional<string>& snapshot) {
  handle.record->BeforeSolve();
  TrainInterruptibly(handle, [&] { handle.solver->Solve(snapshot ? snapshot->c_str() : nullptr); });
}

void RestoreSolver(const SolverHandle& handle, const string& snapshot) {
  handle.record->EndSteps();
  handle.solver->Restore(snapshot.c_str());
}

py::bytes OptionsOf(const SolverHandle& handle) {
  SolverParameter options = handle.solver->param();
  options.clear_source_location();
  return options.SerializeAsString();
}

void SetOptions(const SolverHandle& handle, const string& serialised) {
  SolverParameter options;
  DOPPIO_REQUIRE(options.ParseFromString(serialised), "this is not a SolverParameter.");
  handle.solver->set_param(options);
}

// The training net, then the test nets.
vector<NetHandle> NetsOf(const SolverHandle& handle) {
  vector<NetHandle> nets = {NetHandle(handle.solver->net())};
  for (const auto& net : handle.solver->test_nets()) {
    nets.emplace_back(net);
  }
  return nets;
}

void AddIterationCallback(SolverHandle& handle, py::handle start, py::handle gradients_ready) {
  handle.callbacks.push_back(std::make_shared<IterationCallback>(start, gradients_ready));
  handle.solver->add_callback(handle.callbacks.back().get());
}

}  // namespace

void BindSolver(py::module_& module) {
  using Self = const SolverHandle&;
  py::class_<SolverHandle>(module, "Solver")
      .def("type", [](Self self) { return self.solver->type(); })
      .def("options", &OptionsOf)
      .def("set_options", &SetOptions, WithoutGil())
      .def("nets", &NetsOf)
      .def("iter", [](Self self) { return self.solver->iter(); })
      .def("rate", [](Self self) { return self.solver->GetLearningRate(); })
      .def("set_stopping", [](Self self, bool stopping) { *self.stopping = stopping; })
      .def("step", &StepSolver, WithoutGil())
      .def("solve", &Solve, WithoutGil())
      .def(
          "apply_update", [](Self self) { self.solver->ApplyUpdate(); }, WithoutGil())
      .def(
          "snapshot", [](Self self) { self.solver->Snapshot(); }, WithoutGil())
      .def("restore", &RestoreSolver, WithoutGil())
      .def("stop_logging", [](Self self) { self.record->StopLogging(); })
      .def("start_test", [](Self self) { self.record->StartTest(); })
      .def("end_test",
           [](Self self, const map<string, double>& scores) { self.record->EndTest(scores); })
      .def("end_steps", [](Self self, bool stopped) { self.record->EndSteps(stopped); })
      .def("fail_steps", [](Self self, const string& message) { self.record->FailSteps(message); })
      .def("keep_only_outputs", [](Self self) { self.solver->KeepOnlyOutputs(); })
      .def("add_callback", &AddIterationCallback);
  module.def("build_solver", &BuildSolver, WithoutGil());
}

}  // namespace caffe::python
