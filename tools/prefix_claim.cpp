#include "tools/prefix_claim.hpp"

#include <cstdint>
#include <filesystem>
#include <functional>

#include <fcntl.h>
#include <glog/logging.h>
#include <unistd.h>

namespace caffe {
namespace {

int OpenFolderOf(const std::filesystem::path& prefix) {
  const std::filesystem::path folder = prefix.has_parent_path() ? prefix.parent_path() : ".";
  std::error_code left_to_the_solver;
  std::filesystem::create_directories(folder, left_to_the_solver);
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// One byte of the folder stands for each name in it.
struct flock LockOfName(const std::filesystem::path& prefix, int16_t type) {
  struct flock lock = {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<uint32_t>(std::hash<std::string>()(prefix.filename()));
  lock.l_len = 1;
  return lock;
}

}  // namespace

// A folder takes only shared locks, but it can be asked what would block an exclusive one.
PrefixClaim::PrefixClaim(const std::string& prefix) : folder_(OpenFolderOf(prefix)) {
  struct flock own = LockOfName(prefix, F_RDLCK);
  struct flock other = LockOfName(prefix, F_WRLCK);
  const bool answered =
      fcntl(folder_, F_OFD_SETLK, &own) == 0 && fcntl(folder_, F_OFD_GETLK, &other) == 0;
  LOG_IF(WARNING, answered && other.l_type != F_UNLCK)
      << "Another process is training with the snapshot_prefix \"" << prefix
      << "\" right now, and each will overwrite the other's snapshots and metrics. Stop one, or "
      << "give it a prefix of its own with --set snapshot_prefix=NAME.";
}

PrefixClaim::~PrefixClaim() {
  if (folder_ >= 0) {
    close(folder_);
  }
}

}  // namespace caffe
