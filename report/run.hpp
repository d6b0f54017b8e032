// A run of training, read back from its metrics.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Values by iteration. One that was not finite is NaN.
using Curve = std::map<int, double>;

struct RecordedDefinition {
  std::string file;  // As the run named it.
  std::string text;  // Empty if the run had none.
};

// Iterations that were repeated after resuming appear once, with the values of the last session.
// The settings are also those of the last session.
struct RecordedRun {
  std::string path;    // The absolute path of the metrics file.
  std::string folder;  // The run's working directory; if that is gone, the folder of `path`.
  std::string net_name;
  RecordedDefinition solver;
  RecordedDefinition train_net;
  RecordedDefinition test_net;  // The first.
  int max_iter = 0;
  int64_t batch_size = 0;

  int64_t start_time = 0;  // In seconds since 1970.
  int sessions = 0;
  double seconds = 0;  // Of all sessions.
  int iteration = 0;   // The last that it reached.
  std::string status;  // Of its `end` line; or "unfinished" if it has none.
  std::string error;   // Why it failed, if that is known.

  Curve loss;
  Curve rate;
  Curve speed;  // In samples a second.
  // The scalar outputs by name; for tests, by net and then by name.
  std::map<std::string, Curve> train_outputs;
  std::map<int, std::map<std::string, Curve>> test_outputs;
  std::map<int, std::string> snapshots;  // The weights, as the run named them.
  Curve best_tests;  // Of the output that `monitor` names, each time that it improved.
};

// The files of metrics that `name` stands for: itself, that of a snapshot prefix, or all those in a
// folder and below it, sorted. Throws if there is none.
std::vector<std::string> FindRuns(const std::string& name);

// Ignores a truncated last line. Throws on any other line that is not a valid record.
RecordedRun ReadRun(const std::string& path);

// For each run, the shortest suffix of its path that distinguishes it from the others.
std::vector<std::string> NameRuns(const std::vector<RecordedRun>& runs);

// The definition, filtered by its state. Its paths are relative to the run's folder.
NetParameter RecordedNet(const RecordedDefinition& definition);

// The absolute paths of the run's snapshots that are still there, by iteration.
std::map<int, std::string> SurvivingSnapshots(const RecordedRun& run);

}  // namespace caffe
