#include "report/run.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>
#include <sstream>
#include <utility>

#include "base/check.hpp"
#include "framework/definition/filter.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "io/text/json.hpp"
#include "solvers/snapshots/snapshot_files.hpp"

namespace caffe {
namespace {

namespace fs = std::filesystem;

// No record nests deeper, and copying JSON that does could overflow the stack.
constexpr int kDeepestRecord = 8;

bool IsNamedLikeMetrics(const std::string& path) {
  const size_t length = std::strlen(kMetricsSuffix);
  return path.size() >= length && path.compare(path.size() - length, length, kMetricsSuffix) == 0;
}

double NumberOrNan(const Json& value) { return value.is_null() ? NAN : value.get<double>(); }

template <typename Integer = int>
Integer IntegerAt(const Json& record, const char* key) {
  const double value = record.at(key);
  DOPPIO_REQUIRE(std::abs(value) < std::ldexp(1, std::numeric_limits<Integer>::digits),
                 "its {} is out of range.", key);
  return static_cast<Integer>(value);
}

RecordedDefinition DefinitionIn(const Json& start, const char* key) {
  if (!start.contains(key)) {
    return {};
  }
  return {start.at(key).at("file"), start.at(key).at("text")};
}

void ForgetFrom(int iteration, RecordedRun* run) {
  std::vector<Curve*> curves = {&run->loss, &run->rate, &run->speed};
  for (auto& [name, curve] : run->train_outputs) {
    curves.push_back(&curve);
  }
  for (auto& [net, outputs] : run->test_outputs) {
    for (auto& [name, curve] : outputs) {
      curves.push_back(&curve);
    }
  }
  for (Curve* curve : curves) {
    curve->erase(curve->lower_bound(iteration), curve->end());
  }
  run->snapshots.erase(run->snapshots.upper_bound(iteration), run->snapshots.end());
  run->best_tests.erase(run->best_tests.upper_bound(iteration), run->best_tests.end());
}

void StartSession(const Json& start, RecordedRun* run) {
  ForgetFrom(IntegerAt(start, "iteration"), run);
  if (++run->sessions == 1) {
    run->start_time = IntegerAt<int64_t>(start, "time");
  }
  run->folder = start.at("folder");
  run->net_name = start.at("net_name");
  run->solver = DefinitionIn(start, "solver");
  run->train_net = DefinitionIn(start, "train_net");
  run->test_net = DefinitionIn(start, "test_net");
  run->max_iter = IntegerAt(start, "max_iter");
  run->batch_size = IntegerAt<int64_t>(start, "batch_size");
  run->status = "unfinished";
  run->error.clear();
}

void AddOutputs(const Json& record, std::map<std::string, Curve>* curves) {
  const Json outputs = record.value("outputs", Json::object());
  for (const auto& [name, value] : outputs.items()) {
    if (!value.is_array()) {
      (*curves)[name][IntegerAt(record, "iteration")] = NumberOrNan(value);
    }
  }
}

// Passes over kinds of event that it does not know.
void AddRecord(const Json& record, RecordedRun* run) {
  const std::string event = record.at("event");
  run->iteration = IntegerAt(record, "iteration");
  if (event == "start") {
    StartSession(record, run);
  } else if (event == "train") {
    run->loss[run->iteration] = NumberOrNan(record.at("loss"));
    run->rate[run->iteration] = NumberOrNan(record.at("rate"));
    run->speed[run->iteration] = NumberOrNan(record.at("samples_per_second"));
    AddOutputs(record, &run->train_outputs);
  } else if (event == "test") {
    AddOutputs(record, &run->test_outputs[IntegerAt(record, "net")]);
  } else if (event == "best") {
    run->best_tests[run->iteration] = NumberOrNan(record.at("value"));
  } else if (event == "snapshot") {
    run->snapshots[run->iteration] = record.at("model");
  } else if (event == "end") {
    run->status = record.at("status");
    run->error = record.value("error", "");
  }
}

// The last `count` parts of the run's snapshot prefix.
std::string EndOfPrefix(const RecordedRun& run, int count) {
  const size_t suffix = IsNamedLikeMetrics(run.path) ? std::strlen(kMetricsSuffix) : 0;
  const std::string prefix = run.path.substr(0, run.path.size() - suffix);
  size_t slash = prefix.size();
  for (; count > 0 && slash > 0; --count) {
    slash = prefix.rfind('/', slash - 1);
  }
  return prefix.substr(slash + 1);
}

// The metrics are beside the snapshots, whose names are relative to the run's folder. If they have
// moved without that folder, their own stands in for it.
fs::path FolderAfterMove(const RecordedRun& run) {
  fs::path beside = fs::path(run.path).parent_path();
  for (const auto& [iteration, name] : run.snapshots) {
    const fs::path way_up = fs::path(".").lexically_relative(fs::path(name).parent_path());
    if (std::error_code ignored; fs::exists(beside / way_up / name, ignored)) {
      return beside / way_up;
    }
  }
  return beside;
}

}  // namespace

std::vector<std::string> FindRuns(const std::string& name) {
  std::error_code ignored;
  for (const std::string& prefix : {name, name.substr(0, name.rfind("_iter_"))}) {
    if (fs::is_regular_file(prefix + kMetricsSuffix, ignored)) {
      return {prefix + kMetricsSuffix};
    }
  }
  if (fs::is_regular_file(name, ignored)) {
    return {name};
  }
  std::vector<std::string> paths;
  for (fs::recursive_directory_iterator entry(name, fs::directory_options::skip_permission_denied,
                                              ignored);
       entry != fs::end(entry); entry.increment(ignored)) {
    if (IsNamedLikeMetrics(entry->path()) && entry->is_regular_file(ignored)) {
      paths.push_back(entry->path());
    }
  }
  DOPPIO_REQUIRE(!paths.empty(),
                 "there is no run at \"{}\". Give the PREFIX{} that `doppio train` writes beside "
                 "its snapshots, or that prefix, or their folder.",
                 name, kMetricsSuffix);
  std::sort(paths.begin(), paths.end());
  return paths;
}

RecordedRun ReadRun(const std::string& path) {
  RecordedRun run;
  run.path = fs::absolute(path).lexically_normal();
  std::istringstream lines(ReadFile(path));
  double earlier_seconds = 0;
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    try {
      const Json record =
          Json::parse(line, [](int depth, auto, const Json&) { return depth < kDeepestRecord; });
      earlier_seconds = record.at("event") == "start" ? run.seconds : earlier_seconds;
      AddRecord(record, &run);
      run.seconds = earlier_seconds + record.at("seconds").get<double>();
    } catch (const std::exception&) {
      DOPPIO_REQUIRE(lines.eof(),
                     "{}:{}: this is not a line of a run's metrics, which `doppio train` writes to "
                     "PREFIX{}.",
                     path, number, kMetricsSuffix);
    }
  }
  DOPPIO_REQUIRE(run.sessions > 0,
                 "{}: no run starts in this file. `doppio train` writes its metrics to PREFIX{}.",
                 path, kMetricsSuffix);
  std::error_code ignored;
  if (!fs::is_directory(run.folder, ignored)) {
    run.folder = FolderAfterMove(run);
  }
  return run;
}

std::vector<std::string> NameRuns(const std::vector<RecordedRun>& runs) {
  std::vector<std::string> names;
  for (const RecordedRun& run : runs) {
    int count = 1;
    const auto is_confused = [&](const RecordedRun& other) {
      return &other != &run && EndOfPrefix(other, count) == EndOfPrefix(run, count);
    };
    while (std::any_of(runs.begin(), runs.end(), is_confused) &&
           EndOfPrefix(run, count + 1) != EndOfPrefix(run, count)) {
      ++count;
    }
    names.push_back(EndOfPrefix(run, count));
  }
  return names;
}

NetParameter RecordedNet(const RecordedDefinition& definition) {
  NetParameter net = FilterByState(ParseNet(definition.text, definition.file));
  for (LayerParameter& layer : *net.mutable_layer()) {
    layer.mutable_source_location()->clear_line();  // The text is not laid out as the file was.
  }
  return net;
}

std::map<int, std::string> SurvivingSnapshots(const RecordedRun& run) {
  std::map<int, std::string> found;
  for (const auto& [iteration, name] : run.snapshots) {
    // Beside the metrics first, as the two may have moved together.
    for (const fs::path& path : {fs::path(run.path).replace_filename(fs::path(name).filename()),
                                 fs::path(run.folder) / name}) {
      std::error_code ignored;
      if (fs::is_regular_file(path, ignored)) {
        found.emplace(iteration, path);
      }
    }
  }
  return found;
}

}  // namespace caffe
