#include "solvers/snapshots/prefix_lock.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/check.hpp"

namespace caffe {
namespace {

// The first line is for people. The second tells apart containers that share a name and an id.
std::string SignatureOfProcess() {
  static const unsigned kNonce = std::random_device()();
  std::array<char, HOST_NAME_MAX + 1> host = {};
  gethostname(host.data(), HOST_NAME_MAX);
  return fmt::format("process {} on {}\n{}\n", getpid(), host.data(), kNonce);
}

std::string SignatureIn(int descriptor) {
  std::array<char, 256> text = {};
  return pread(descriptor, text.data(), text.size() - 1, 0) > 0 ? text.data() : "";
}

void Sign(int descriptor) {
  const std::string signature = SignatureOfProcess();
  fchmod(descriptor, 0666);  // So that another user can take over from a killed run.
  // With its closing zero, which hides the rest of a longer one. The lock holds without it.
  [[maybe_unused]] const ssize_t written =
      pwrite(descriptor, signature.c_str(), signature.size() + 1, 0);
}

bool TryLock(int descriptor) {
  struct flock whole_file = {};
  whole_file.l_type = F_WRLCK;
  return fcntl(descriptor, F_OFD_SETLK, &whole_file) == 0;
}

bool IsStillNamed(int descriptor, const std::string& path) {
  struct stat opened = {};
  struct stat named = {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

void PrefixLock::Acquire() {
  if (holder_ == getpid() && IsStillNamed(descriptor_, path_)) {
    return;
  }
  Release();
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::absolute(prefix_ + ".lock", ignored);
  path_ = path.replace_filename(".doppio-" + path.filename().string());
  const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (file < 0) {
    return;
  }
  if (!TryLock(file) && (errno == EAGAIN || errno == EACCES)) {
    const std::string other = SignatureIn(file);
    close(file);
    DOPPIO_REQUIRE(other == SignatureOfProcess(),
                   "another run{} is using the snapshot_prefix \"{}\" right now, and each would "
                   "overwrite the other's files. Stop it, or give this run a prefix of its own.",
                   other.empty() ? "" : " (" + other.substr(0, other.find('\n')) + ")", prefix_);
    return;
  }
  if (!IsStillNamed(file, path_)) {  // Its holder has just removed it.
    close(file);
    return Acquire();
  }
  Sign(file);
  descriptor_ = file;
  holder_ = getpid();
}

void PrefixLock::Release() {
  if (holder_ == getpid() && IsStillNamed(descriptor_, path_)) {
    unlink(path_.c_str());
  }
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  descriptor_ = -1;
  holder_ = 0;
}

}  // namespace caffe
