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

// What resuming repeated is there once, as the last session had it. So are the settings.
struct RecordedRun {
  std::string path;    // Of the metrics, absolute.
  std::string folder;  // That the run worked in; or if that is gone, the one that holds `path`.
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
  // The outputs that are one number, by name; and for tests, first by net.
  std::map<std::string, Curve> train_outputs;
  std::map<int, std::map<std::string, Curve>> test_outputs;
  std::map<int, std::string> snapshots;  // The weights, as the run named them.
  Curve best_tests;  // Of the output that `monitor` names, each time that it improved.
};

// The files of metrics that `name` stands for: itself, that of a snapshot prefix, or all those in a
// folder and below it, sorted. Throws if there is none.
std::vector<std::string> FindRuns(const std::string& name);

// Passes over a last line that is cut short. Throws on any other that is not a record.
RecordedRun ReadRun(const std::string& path);

// For each run, the shortest end of its path that tells it from the others.
std::vector<std::string> NameRuns(const std::vector<RecordedRun>& runs);

// The layers that the definition's state chooses. Its paths are relative to the run's folder.
NetParameter RecordedNet(const RecordedDefinition& definition);

// The absolute paths of the run's snapshots that are still there, by iteration.
std::map<int, std::string> SurvivingSnapshots(const RecordedRun& run);

}  // namespace caffe
