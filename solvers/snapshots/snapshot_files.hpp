// The files under a snapshot prefix.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "proto/caffe.pb.h"
#include "solvers/observer.hpp"

namespace caffe {

// Appended to the prefix, these name a run's metrics (JSON Lines) and its TensorBoard folder.
constexpr char kMetricsSuffix[] = ".metrics.jsonl";
constexpr char kEventsSuffix[] = ".tensorboard";
// When a run resumes from an earlier snapshot, the later ones are superseded. This file lists their
// iterations, one on each line.
constexpr char kSupersededSuffix[] = ".superseded";

std::string FolderOfPrefix(const std::string& prefix);

// PREFIX_iter_N.
std::string SnapshotStem(const std::string& prefix, int iteration);
// PREFIX_iter_N.caffemodel and PREFIX_iter_N.solverstate, with ".h5" after both for HDF5.
SnapshotFiles FilesOfSnapshot(const std::string& prefix, int iteration, bool hdf5);
// PREFIX_best.caffemodel, likewise.
std::string BestSnapshotLink(const std::string& prefix, bool hdf5);

// The snapshots of which at least one file exists, in ascending order of iteration.
std::vector<SnapshotFiles> SnapshotsUnder(const std::string& prefix);

std::set<int> ReadSuperseded(const std::string& prefix);
// An empty list is stored as no file.
void WriteSuperseded(const std::string& prefix, const std::set<int>& iterations);

// The state file of the latest complete snapshot under the solver's snapshot_prefix that is not
// superseded, or "" if there is none. Warns about each broken snapshot that it skips.
std::string LatestSnapshot(const SolverParameter& solver);

// Whether both files exist, and their timestamps show for certain that `file` is newer.
bool WasWrittenAfter(const std::string& file, const std::string& other);

// Warns of files that cannot be removed.
void RemoveSnapshot(const SnapshotFiles& files);

// Points BestSnapshotLink at the snapshot's weights. Warns if it cannot.
void LinkBestSnapshot(const std::string& prefix, const SnapshotFiles& files);

}  // namespace caffe
