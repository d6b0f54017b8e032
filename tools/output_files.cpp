#include "tools/output_files.hpp"

#include <cstdlib>
#include <filesystem>

#include <glog/logging.h>

#include "base/check.hpp"

namespace caffe {
namespace {

bool SnapshotsAt(const SolverParameter& solver, int64_t iteration) {
  const bool periodic = solver.snapshot() > 0 && iteration % solver.snapshot() == 0;
  const bool closing = solver.snapshot_after_train() && iteration == solver.max_iter();
  return closing || (periodic && iteration > 0 && iteration <= solver.max_iter());
}

}  // namespace

bool Overwrites(const std::string& output, const std::string& input) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  return fs::is_regular_file(output, ignored) &&
         (fs::equivalent(output, input, ignored) ||
          fs::equivalent(fs::canonical(output, ignored).parent_path(), input, ignored));
}

void RequireInputsSpared(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    DOPPIO_REQUIRE(!Overwrites(output, input),
                   "writing {} would overwrite {}, which this command reads. Choose another name.",
                   output, input);
  }
}

void KeepCopyOf(const std::string& path) {
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure)) {
    return;
  }
  std::string copy;
  int number = 0;
  do {
    copy = fmt::format("{}.~{}~", path, ++number);
    std::filesystem::copy_file(path, copy, failure);
  } while (failure == std::errc::file_exists);
  if (std::error_code ignored; failure) {
    std::filesystem::remove(copy, ignored);
  }
  DOPPIO_REQUIRE(!failure, "{} is in the way, and cannot be copied to {}: {}. Choose another name.",
                 path, copy, failure.message());
  LOG(WARNING) << "Replacing " << path << ". The old one is kept as " << copy << ".";
}

void WarnOfOverwrittenWeights(const SolverParameter& solver) {
  const char* const suffix = solver.snapshot_format() == SolverParameter::HDF5 ? ".h5" : "";
  for (const std::string& weights : solver.weights()) {
    const int64_t iteration = std::strtoll(weights.c_str() + (weights.rfind('_') + 1), nullptr, 10);
    const std::string snapshot =
        fmt::format("{}_iter_{}.caffemodel{}", solver.snapshot_prefix(), iteration, suffix);
    LOG_IF(WARNING, SnapshotsAt(solver, iteration) && Overwrites(snapshot, weights))
        << "The snapshot at iteration " << iteration << " will overwrite " << weights
        << ", which this run starts from. Change snapshot_prefix to keep it.";
  }
}

}  // namespace caffe
