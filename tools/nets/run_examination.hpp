// Building and running a recorded run's nets, for what its metrics do not say.
#pragma once

#include <string>

#include "report/page.hpp"
#include "report/run.hpp"

namespace caffe {

struct Examination {
  bool runs_nets;
  std::string weights = {};  // Absolute. If empty, the run's best or newest snapshot.
  int batches = 0;           // Of the test net. If 0, as many as the run's tests had.
};

// Changes to the run's folder for the duration of the call. A part that cannot be computed holds
// the reason. Throws if --labels does not match the run's classes.
RunFindings ExamineRun(const std::string& name, const RecordedRun& run,
                       const Examination& examination);

}  // namespace caffe
