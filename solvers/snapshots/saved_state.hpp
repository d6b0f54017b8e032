// The .solverstate file of a snapshot, in both of Caffe's formats. Every Error names the file.
#pragma once

#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The part whose first text is the solver's type.
constexpr char kLoopPart[] = "loop";

struct SavedState {
  static constexpr float kNoLossYet = 1e38;

  int iteration = 0;
  int schedule_step = 0;
  std::string model;  // The path of the weights, as it was when they were written. May be empty.
  std::vector<Tensor> history;
  // Of the "plateau" policy; stored only once it has seen a loss.
  float minimum_loss = kNoLossYet;
  int last_event = 0;
  std::vector<StatePart> parts = {};  // Caffe's own snapshots have none.
};

// The first of that name, or null.
const StatePart* FindPart(const std::vector<StatePart>& parts, const std::string& name);

// Makes the state name `model`, a file that is whole, and carry its checksum and the state's own.
void SetModel(const std::string& model, SavedState* state);
// These throw if the state has a checksum that it, or the file of weights, no longer fits.
void RequireAsSaved(const SavedState& state, const std::string& path);
void RequireSavedTogether(const SavedState& state, const std::string& state_path,
                          const std::string& model);

// Atomic.
void WriteBinaryState(const SavedState& state, const std::string& path);
void WriteHdf5State(const SavedState& state, const std::string& path);

SavedState ReadBinaryState(const std::string& path);
SavedState ReadHdf5State(const std::string& path);

// `path`, or else the file that it names but for ".solverstate" or ".h5" at its end.
std::string FindState(const std::string& path);

// The weights that the state at `state_path` calls `model`. A snapshot may have been moved, copied
// or renamed, so this looks beside the state, then at `model` itself, then for the state's name.
// Of several, it prefers one with the checksum that the state's `parts` have.
std::string FindModel(const std::string& model, const std::string& state_path,
                      const std::vector<StatePart>& parts = {});

}  // namespace caffe
