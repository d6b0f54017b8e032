// The files under a snapshot prefix.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "proto/caffe.pb.h"
#include "solvers/observer.hpp"

namespace caffe {

// After the prefix, these name a run's metrics as JSON Lines, and its folder for TensorBoard.
constexpr char kMetricsSuffix[] = ".metrics.jsonl";
constexpr char kEventsSuffix[] = ".tensorboard";
// When a run goes back to an earlier snapshot, this file lists the iterations of the later ones
// that it leaves behind, one on each line.
constexpr char kSupersededSuffix[] = ".superseded";

std::string FolderOfPrefix(const std::string& prefix);

// PREFIX_iter_N.
std::string SnapshotStem(const std::string& prefix, int iteration);
// PREFIX_iter_N.caffemodel and PREFIX_iter_N.solverstate, with ".h5" after both for HDF5.
SnapshotFiles FilesOfSnapshot(const std::string& prefix, int iteration, bool hdf5);
// PREFIX_best.caffemodel, likewise.
std::string BestSnapshotLink(const std::string& prefix, bool hdf5);

// Those of which either file exists, by rising iteration.
std::vector<SnapshotFiles> SnapshotsUnder(const std::string& prefix);

std::set<int> ReadSuperseded(const std::string& prefix);
// An empty list has no file.
void WriteSuperseded(const std::string& prefix, const std::set<int>& iterations);

// The state of the whole snapshot with the highest iteration under the solver's snapshot_prefix
// that is not superseded, or "" if there is none. Warns of each broken one that it passes over.
std::string LatestSnapshot(const SolverParameter& solver);

// Whether both exist, and the file system's times leave no doubt of it.
bool WasWrittenAfter(const std::string& file, const std::string& other);

// Warns of files that cannot be removed.
void RemoveSnapshot(const SnapshotFiles& files);

// Points BestSnapshotLink at the snapshot's weights. Warns if it cannot.
void LinkBestSnapshot(const std::string& prefix, const SnapshotFiles& files);

}  // namespace caffe
