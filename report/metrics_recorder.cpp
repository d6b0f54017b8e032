#include "report/metrics_recorder.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <glog/logging.h>

#include "framework/caffe.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "io/text/json.hpp"
#include "report/event_writer.hpp"
#include "report/growing_file.hpp"
#include "solvers/net_definitions.hpp"
#include "solvers/snapshots/snapshot_files.hpp"

namespace caffe {
namespace {

// Whatever `display` is, a run has about this many points, and at least one in a hundred steps.
constexpr int kPointsOfARun = 500;
constexpr int kLongestGap = 100;
// An output with more elements than these is left out.
constexpr size_t kMostElementsInJson = 1000;
constexpr size_t kMostElementsInEvents = 32;

// By name: a number, or for several elements an array.
Json OutputsJson(const std::vector<OutputValue>& outputs) {
  Json elements = Json::object();
  for (const OutputValue& output : outputs) {
    elements[output.name].push_back(output.value);
  }
  Json json = Json::object();
  for (const auto& [name, values] : elements.items()) {
    if (values.size() <= kMostElementsInJson) {
      json[name] = values.size() == 1 ? values[0] : values;
    }
  }
  return json;
}

void AddTagged(const std::string& group, const Json& outputs, TaggedValues* tagged) {
  for (const auto& [name, value] : outputs.items()) {
    if (value.is_number()) {
      tagged->emplace_back(fmt::format("{}/{}", group, name), value.get<double>());
    } else if (value.size() <= kMostElementsInEvents) {
      for (size_t i = 0; i < value.size(); ++i) {
        tagged->emplace_back(fmt::format("{}/{}/{}", group, name, i), value[i].get<double>());
      }
    }
  }
}

template <typename Message>
Json DefinitionJson(const Message& definition) {
  return {{"file", definition.source_location().file()}, {"text", ToPrototxt(definition)}};
}

// An imported model has its weights inside.
Json NetJson(NetParameter net) {
  for (LayerParameter& layer : *net.mutable_layer()) {
    layer.clear_blobs();
  }
  return DefinitionJson(net);
}

Json StartJson(const SolverParameter& solver, const TrainingStart& start) {
  Json json = {
      {"time", std::time(nullptr)},         {"net_name", start.net_name},
      {"max_iter", start.max_iter},         {"batch_size", start.batch_size},
      {"resumed_from", start.resumed_from}, {"folder", std::filesystem::current_path().string()},
      {"solver", DefinitionJson(solver)},   {"train_net", NetJson(TrainNetDefinition(solver))}};
  if (solver.test_iter_size() > 0) {
    json["test_net"] = NetJson(TestNetDefinitions(solver).front());
  }
  return json;
}

// Without the last line, if a kill cut that short.
size_t BytesOfWholeLines(const std::string& path) {
  return std::filesystem::is_regular_file(path) ? ReadFile(path).rfind('\n') + 1 : 0;
}

class MetricsRecorder : public TrainingObserver {
 public:
  MetricsRecorder(Solver<float>* solver, OtherRuns others) : solver_(solver), others_(others) {}

  // After an exception that is no Error, the solver makes no further call.
  ~MetricsRecorder() override { End({{"status", "failed"}}); }

  void OnStart(const TrainingStart& start) override {
    start_ = start;
    iteration_ = start.first_iteration;
    started_ = Clock::now();
    since_point_ = {started_};
    if (!waiting_) {
      waiting_ = {iteration_};
    }
    Attempt(&waiting_, [&] { AddLine("start", iteration_, StartJson(solver_->param(), start)); });
    if (others_ == OtherRuns::kDisplace || has_claimed_ || !start.resumed_from.empty() ||
        SnapshotsUnder(prefix()).empty()) {
      OpenFiles();
    }
  }

  void OnDisplay(const TrainingDisplay& display) override {
    displayed_ = OutputsJson(display.outputs);
  }

  void OnIteration(const TrainingProgress& progress) override {
    iteration_ = progress.iteration + 1;
    since_point_.loss_sum += progress.own_loss;
    ++since_point_.iterations;
    const int length = std::max(start_.max_iter, iteration_);  // Step needs no max_iter.
    const int gap = std::clamp(length / kPointsOfARun, 1, kLongestGap);
    if (displayed_ || progress.iteration % gap == 0 || iteration_ == start_.max_iter) {
      AddPoint(progress);
    }
  }

  void OnTestStart(int iteration, int net) override { paused_ = Clock::now(); }

  void OnTestResults(const TestResults& results) override {
    since_point_.start += Clock::now() - paused_;
    const Json outputs = OutputsJson(results.outputs);
    AddLine("test", results.iteration, {{"net", results.net}, {"outputs", outputs}});
    TaggedValues tagged;
    AddTagged(results.net == 0 ? "test" : fmt::format("test{}", results.net), outputs, &tagged);
    AddScalars(results.iteration, tagged);
  }

  void OnBestTest(const BestTest& best) override {
    AddLine("best", best.iteration, {{"output", best.output}, {"value", best.value}});
  }

  void OnEarlyStop(int iteration, const BestTest& best) override { ending_ = "finished early"; }

  void OnSnapshot(const SnapshotFiles& files) override {
    OpenFiles();
    AddLine("snapshot", files.iteration, {{"model", files.model}, {"state", files.state}});
    if (events_) {
      Attempt(&events_, [&] { events_->AddSnapshot(files.iteration, files.model); });
    }
  }

  void OnEnd(int iteration, bool stopped_early) override {
    End({{"status", stopped_early ? "stopped" : ending_}});
  }

  void OnFailure(const std::string& message) override {
    End({{"status", "failed"}, {"error", message}});
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Stretch {
    Clock::time_point start;
    double loss_sum = 0;
    int iterations = 0;
  };

  // What is to be written once the files are open.
  struct Waiting {
    int first_iteration;
    std::string lines = {};
    std::vector<std::pair<int, TaggedValues>> scalars = {};
  };

  static double SecondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  // Gives up `writer` if `write` fails.
  template <typename Writer, typename Write>
  static void Attempt(std::optional<Writer>* writer, const Write& write) {
    try {
      write();
    } catch (const std::exception& error) {
      LOG(WARNING) << error.what() << " Training goes on without these metrics.";
      writer->reset();
    }
  }

  const std::string& prefix() const { return solver_->param().snapshot_prefix(); }

  void ClaimPrefix() {
    std::error_code left_to_the_writers;
    std::filesystem::create_directories(FolderOfPrefix(prefix()), left_to_the_writers);
    solver_->ClaimPrefix();
    has_claimed_ = true;
  }

  void OpenFiles() {
    if (!waiting_) {
      return;
    }
    if (others_ == OtherRuns::kDisplace) {
      ClaimPrefix();
    } else {
      Attempt(&waiting_, [&] { ClaimPrefix(); });
    }
    const std::optional<Waiting> waited = std::exchange(waiting_, std::nullopt);
    if (!waited) {
      return;
    }
    Attempt(&lines_, [&] {
      const std::string path = prefix() + kMetricsSuffix;
      lines_.emplace(path, BytesOfWholeLines(path));
      lines_->Append(waited->lines);
    });
    Attempt(&events_, [&] { events_.emplace(prefix() + kEventsSuffix, waited->first_iteration); });
    for (const auto& [iteration, values] : waited->scalars) {
      AddScalars(iteration, values);
    }
  }

  std::string Line(const char* event, int iteration, const Json& fields) const {
    Json line = {{"event", event}, {"iteration", iteration}, {"seconds", SecondsSince(started_)}};
    line.update(fields);
    return JsonLine(line);
  }

  void AddLine(const char* event, int iteration, const Json& fields) {
    if (waiting_) {
      waiting_->lines += Line(event, iteration, fields);
    } else if (lines_) {
      Attempt(&lines_, [&] { lines_->Append(Line(event, iteration, fields)); });
    }
  }

  void AddScalars(int iteration, const TaggedValues& values) {
    if (waiting_) {
      waiting_->scalars.emplace_back(iteration, values);
    } else if (events_ && !values.empty()) {
      Attempt(&events_, [&] { events_->AddScalars(iteration, values); });
    }
  }

  void AddPoint(const TrainingProgress& progress) {
    const Stretch stretch = std::exchange(since_point_, {Clock::now()});
    const double samples = static_cast<double>(stretch.iterations) * start_.batch_size;
    Json point = {{"loss", stretch.loss_sum / stretch.iterations},
                  {"rate", progress.rate},
                  {"samples_per_second", samples / SecondsSince(stretch.start)}};
    TaggedValues tagged;
    AddTagged("train", point, &tagged);
    if (displayed_) {
      AddTagged("train_outputs", *displayed_, &tagged);
      point["outputs"] = *std::exchange(displayed_, std::nullopt);
    }
    AddLine("train", progress.iteration, point);
    AddScalars(progress.iteration, tagged);
  }

  void End(const Json& fields) {
    AddLine("end", iteration_, fields);
    lines_.reset();
    events_.reset();
  }

  Solver<float>* solver_;
  OtherRuns others_;
  bool has_claimed_ = false;
  TrainingStart start_ = {};
  int iteration_ = 0;  // The updates so far.
  const char* ending_ = "finished";
  Clock::time_point started_;
  Clock::time_point paused_;
  Stretch since_point_;            // Its start moves on by the time that tests take.
  std::optional<Json> displayed_;  // The outputs of the iteration under way.
  std::optional<Waiting> waiting_;
  std::optional<GrowingFile> lines_;
  std::optional<EventWriter> events_;
};

}  // namespace

std::shared_ptr<TrainingObserver> MakeMetricsRecorder(Solver<float>* solver, OtherRuns others) {
  if (!solver->param().write_metrics() || !Caffe::root_solver()) {
    return std::make_shared<TrainingObserver>();
  }
  return std::make_shared<MetricsRecorder>(solver, others);
}

}  // namespace caffe
