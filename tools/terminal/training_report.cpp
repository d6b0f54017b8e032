#include "tools/terminal/training_report.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "solvers/log_observer.hpp"
#include "tools/terminal/progress_bar.hpp"
#include "tools/terminal/results.hpp"

namespace caffe {
namespace {

constexpr size_t kShownTestOutputs = 8;
// The weight of each batch in the bar's loss, which would otherwise flicker.
constexpr double kLossSmoothing = 0.05;

class TerminalObserver : public TrainingObserver {
 public:
  void OnStart(const TrainingStart& start) override {
    start_ = start;
    started_ = Clock::now();
    Say(fmt::format("Training {} for {} iterations, in batches of {}{}",
                    start.net_name.empty() ? "the net" : ForTerminal(start.net_name),
                    start.max_iter, start.batch_size,
                    start.resumed_from.empty() ? "" : ", from " + start.resumed_from));
    bar_.emplace("Training", start.max_iter, start.first_iteration);
  }

  void OnIteration(const TrainingProgress& progress) override {
    const int steps = progress.iteration + 1 - start_.first_iteration;
    loss_ += (steps == 1 ? 1 : kLossSmoothing) * (progress.loss - loss_);
    const double speed = steps * start_.batch_size / SecondsSince(started_, testing_);
    bar_->Update(progress.iteration + 1,
                 fmt::format("loss {:#.3g}  {:.{}f} images/s", loss_, speed, speed < 100 ? 1 : 0));
  }

  void OnTestStart(int iteration, int net) override {
    test_started_ = Clock::now();
    bar_->Clear();
    bar_->Update(iteration, "testing");
  }

  void OnTestResults(const TestResults& results) override {
    testing_ += Clock::now() - test_started_;
    std::string line = results.net == 0 ? "test" : fmt::format("test #{}", results.net);
    for (size_t i = 0; i < std::min(results.outputs.size(), kShownTestOutputs); ++i) {
      line += fmt::format("  {} {:.4f}", ForTerminal(results.outputs[i].name),
                          results.outputs[i].value);
    }
    SayAt(results.iteration, results.outputs.size() > kShownTestOutputs ? line + "  ..." : line);
  }

  void OnEarlyStop(int iteration, const BestTest& best) override {
    SayAt(iteration, fmt::format("no better than {} {:.4f} at iteration {}", best.output,
                                 best.value, best.iteration));
  }

  void OnSnapshot(const SnapshotFiles& files) override {
    last_state_ = files.state;
    SayAt(files.iteration, "saved " + files.model);
  }

  void OnEnd(int iteration, bool stopped_early) override {
    if (!stopped_early) {
      Say("Done in " + ClockTime(SecondsSince(started_)));
    } else {
      SayAt(iteration,
            last_state_.empty() ? "stopped" : "stopped; go on with --snapshot=" + last_state_);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static double SecondsSince(Clock::time_point start, Clock::duration without = {}) {
    return std::chrono::duration<double>(Clock::now() - start - without).count();
  }

  void Say(const std::string& line) {
    if (bar_) {
      bar_->Clear();
    }
    std::fputs((line + "\n").c_str(), stderr);  // Never throws, even once the terminal is gone.
  }

  void SayAt(int iteration, const std::string& line) {
    Say(fmt::format("Iteration {:>{}}  {}", iteration, std::to_string(start_.max_iter).size(),
                    line));
  }

  TrainingStart start_ = {};
  std::optional<ProgressBar> bar_;
  Clock::time_point started_;
  Clock::time_point test_started_;
  Clock::duration testing_ = {};
  double loss_ = 0;
  std::string last_state_;
};

template <typename Observer>
class Recording : public Observer {
 public:
  Recording(LatestTests* latest, std::shared_ptr<TrainingObserver> recorder)
      : latest_(latest), recorder_(std::move(recorder)) {}

  void OnStart(const TrainingStart& start) override {
    recorder_->OnStart(start);
    Observer::OnStart(start);
  }

  void OnIteration(const TrainingProgress& progress) override {
    recorder_->OnIteration(progress);
    Observer::OnIteration(progress);
  }

  void OnDisplay(const TrainingDisplay& display) override {
    recorder_->OnDisplay(display);
    Observer::OnDisplay(display);
  }

  void OnTestStart(int iteration, int net) override {
    recorder_->OnTestStart(iteration, net);
    Observer::OnTestStart(iteration, net);
  }

  void OnTestResults(const TestResults& results) override {
    recorder_->OnTestResults(results);
    Observer::OnTestResults(results);
    (*latest_)[results.net] = results;
  }

  void OnBestTest(const BestTest& best) override {
    recorder_->OnBestTest(best);
    Observer::OnBestTest(best);
  }

  void OnEarlyStop(int iteration, const BestTest& best) override {
    recorder_->OnEarlyStop(iteration, best);
    Observer::OnEarlyStop(iteration, best);
  }

  void OnSnapshot(const SnapshotFiles& files) override {
    recorder_->OnSnapshot(files);
    Observer::OnSnapshot(files);
  }

  void OnEnd(int iteration, bool stopped_early) override {
    recorder_->OnEnd(iteration, stopped_early);
    Observer::OnEnd(iteration, stopped_early);
    if (stopped_early) {
      latest_->clear();
    }
  }

  void OnFailure(const std::string& message) override {
    recorder_->OnFailure(message);
    Observer::OnFailure(message);
  }

 private:
  LatestTests* latest_;
  std::shared_ptr<TrainingObserver> recorder_;
};

}  // namespace

std::shared_ptr<TrainingObserver> MakeTrainingLog(LatestTests* latest,
                                                  std::shared_ptr<TrainingObserver> recorder) {
  return std::make_shared<Recording<LogObserver>>(latest, std::move(recorder));
}

std::shared_ptr<TrainingObserver> MakeTrainingReport(LatestTests* latest,
                                                     std::shared_ptr<TrainingObserver> recorder) {
  if (LogsCaffeLines()) {
    return MakeTrainingLog(latest, std::move(recorder));
  }
  return std::make_shared<Recording<TerminalObserver>>(latest, std::move(recorder));
}

}  // namespace caffe
