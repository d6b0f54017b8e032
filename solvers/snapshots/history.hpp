// Saving and restoring the history of an update rule, with the weights that go with it.
#pragma once

#include "framework/net.hpp"
#include "solvers/observer.hpp"
#include "solvers/snapshots/saved_state.hpp"

namespace caffe {

template <typename Dtype>
using History = vector<shared_ptr<Blob<Dtype>>>;

// On the host. Training leaves them as they are.
template <typename Dtype>
vector<Tensor> CaptureHistory(const History<Dtype>& history);

// Writes `files.state`, once `files.model` is whole.
void WriteState(SavedState state, const SnapshotFiles& files);

// Gives `net` the weights that the state names, and `history` its values. Throws, with nothing
// changed, if they do not fit this net and a solver of this `type`.
template <typename Dtype>
void RestoreWeightsAndHistory(const SavedState& state, const string& state_file, const char* type,
                              Net<Dtype>* net, const History<Dtype>& history);

}  // namespace caffe
