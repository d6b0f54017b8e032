// Saving and restoring the optimizer state (Caffe's "history") and the matching weights.
#pragma once

#include "framework/net.hpp"
#include "solvers/observer.hpp"
#include "solvers/snapshots/saved_state.hpp"

namespace caffe {

template <typename Dtype>
using History = vector<shared_ptr<Blob<Dtype>>>;

// The history's values on the host. Later training does not change the result.
template <typename Dtype>
vector<Tensor> CaptureHistory(const History<Dtype>& history);

// Writes `files.state`. `files.model` must already be completely written.
void WriteState(SavedState state, const SnapshotFiles& files);

// Loads the weight file that the state names into `net`, and the state's history into `history`.
// Throws, with nothing changed, if they do not match this net and a solver of this `type`.
template <typename Dtype>
void RestoreWeightsAndHistory(const SavedState& state, const string& state_file, const char* type,
                              Net<Dtype>* net, const History<Dtype>& history);

}  // namespace caffe
