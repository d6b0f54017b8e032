// Finding out early whether snapshots can be written. Errors name the option to change.
#pragma once

#include <cstdint>

#include "framework/net.hpp"

namespace caffe {

// Throws if an option asks for snapshots, and there is no snapshot_prefix.
// With `snapshot`, it also does what PrepareSnapshotFolder does.
void CheckSnapshotPrefix(const SolverParameter& solver, int iteration);

// On the root solver, makes the folder. Throws unless that iteration's files can be written there.
void PrepareSnapshotFolder(const SolverParameter& solver, int iteration);

// Throws if `snapshot_format` cannot hold this net. Warns if Caffe could not read the weights, or a
// solver state of `state_elements` numbers.
template <typename Dtype>
void CheckSnapshotFormat(const SolverParameter& solver, const Net<Dtype>& net,
                         int64_t state_elements);

}  // namespace caffe
