// What a run leaves once it has trained. These work in the run's folder.
#pragma once

#include <map>
#include <string>

#include "report/run.hpp"

namespace caffe {

struct BestSnapshot {
  std::string weights;  // The whole path.
  int iteration;
  std::map<std::string, double> scores;  // On the validation images. Empty if it was not tested.
};

// The snapshot with the best test. Of the last and an equal one before it, the last has learnt
// more.
BestSnapshot BestSnapshotOf(const RecordedRun& run);

// Writes the deploy net with the best weights as ONNX. It reads that back first, and throws unless
// it gives the net's outputs for a validation image.
void WriteCheckedOnnx();

}  // namespace caffe
