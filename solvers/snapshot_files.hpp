// The snapshots in a folder.
#pragma once

#include <string>

#include "proto/caffe.pb.h"
#include "solvers/observer.hpp"

namespace caffe {

// PREFIX_iter_N.caffemodel and PREFIX_iter_N.solverstate, with ".h5" after both for HDF5.
SnapshotFiles FilesOfSnapshot(const std::string& prefix, int iteration, bool hdf5);

// The state of the whole snapshot with the highest iteration under the solver's snapshot_prefix, in
// either format, or "" if there is none. Warns of each broken one that it passes over, and if a
// lower one was written later.
std::string LatestSnapshot(const SolverParameter& solver);

// For a run that starts afresh: warns if there are snapshots under its prefix.
void WarnOfEarlierRun(const SolverParameter& solver);
// For a run that resumes from `state_file`: warns if that is under its prefix, and not the highest.
void WarnOfGoingBack(const SolverParameter& solver, const std::string& state_file);

// Whether both exist, and the file system's times leave no doubt of it.
bool WasWrittenAfter(const std::string& file, const std::string& other);

// Warns of files that cannot be removed.
void RemoveSnapshot(const SnapshotFiles& files);

// Makes PREFIX_best.caffemodel a link to the snapshot's weights. Warns if it cannot, or if
// something other than a link has that name.
void LinkBestSnapshot(const std::string& prefix, const SnapshotFiles& files);

}  // namespace caffe
