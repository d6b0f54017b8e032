// The outputs of a finished run. These functions expect the run's folder as the working directory.
#pragma once

#include <map>
#include <string>

#include "report/run.hpp"

namespace caffe {

struct BestSnapshot {
  std::string weights;  // The absolute path.
  int iteration;
  std::map<std::string, double> scores;  // On the validation images. Empty if it was not tested.
};

// The snapshot with the best test result. If the last one ties with it, the last is chosen.
BestSnapshot BestSnapshotOf(const RecordedRun& run);

// Exports the deploy net with the best weights as ONNX. First imports the model again, and throws
// unless it gives the same outputs as the net for a validation image.
void WriteCheckedOnnx();

}  // namespace caffe
