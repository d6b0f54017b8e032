// The .solverstate file of a snapshot, in both of Caffe's formats. Every Error names the file.
#pragma once

#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The name of the part whose first string is the solver's type.
constexpr char kLoopPart[] = "loop";

struct SavedState {
  static constexpr float kNoLossYet = 1e38;

  int iteration = 0;
  int schedule_step = 0;
  std::string model;  // The path of the weights, as it was when they were written. May be empty.
  std::vector<Tensor> history;
  // For the "plateau" policy. Stored only once the policy has recorded a loss.
  float minimum_loss = kNoLossYet;
  int last_event = 0;
  std::vector<StatePart> parts = {};  // Caffe's own snapshots have none.
};

// The first part with that name, or null.
const StatePart* FindPart(const std::vector<StatePart>& parts, const std::string& name);

// Stores in `state` the path `model`, the checksum of that file, and the state's own checksum. The
// file must be completely written.
void SetModel(const std::string& model, SavedState* state);
// These throw if a stored checksum no longer matches the state or the weight file, respectively.
void RequireAsSaved(const SavedState& state, const std::string& path);
void RequireSavedTogether(const SavedState& state, const std::string& state_path,
                          const std::string& model);

// Atomic.
void WriteBinaryState(const SavedState& state, const std::string& path);
void WriteHdf5State(const SavedState& state, const std::string& path);

SavedState ReadBinaryState(const std::string& path);
SavedState ReadHdf5State(const std::string& path);

// Returns `path`, or else the file found by adding ".solverstate", or adding or removing ".h5".
std::string FindState(const std::string& path);

// Finds the weight file that the state at `state_path` refers to as `model`. A snapshot may have
// been moved, copied or renamed, so this tries the state's folder, then `model` itself, then a name
// derived from the state's. If several exist, it prefers one that matches the checksum in `parts`.
std::string FindModel(const std::string& model, const std::string& state_path,
                      const std::vector<StatePart>& parts = {});

}  // namespace caffe
