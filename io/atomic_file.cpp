#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "base/check.hpp"
#include "io/file.hpp"

namespace caffe {
namespace {

// Waits until a file, or a folder's list of names, is on the disk.
bool Synchronize(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return false;
  }
  const bool done = fsync(descriptor) == 0 || errno == EINVAL;  // Some file systems cannot.
  close(descriptor);
  return done;
}

// The start of a temporary file's name. Processes that share it see each other's ids.
std::string TemporaryPrefix() {
  char host[256] = {};
  gethostname(host, sizeof(host) - 1);
  std::error_code ignored;
  const std::string id_space = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
  return fmt::format(".doppio-{:x}-", std::hash<std::string>()(host + id_space));
}

bool IsAbandoned(const std::filesystem::directory_entry& file) {
  const std::string name = file.path().filename();
  std::error_code failure;
  if (name.rfind(".doppio-", 0) != 0 || file.path().extension() != ".partial" ||
      !file.is_regular_file(failure)) {
    return false;
  }
  if (const std::string ours = TemporaryPrefix(); name.rfind(ours, 0) == 0) {
    const auto writer = static_cast<pid_t>(std::strtol(name.c_str() + ours.size(), nullptr, 10));
    if (kill(writer, 0) != 0 && errno == ESRCH) {
      return true;
    }
  }
  const auto written = file.last_write_time(failure);
  return !failure && written < decltype(written)::clock::now() - std::chrono::hours(24);
}

}  // namespace

AtomicFile::AtomicFile(const std::string& path) : path_(path) {
  namespace fs = std::filesystem;
  DOPPIO_REQUIRE(!path.empty(), "the path of the file to write is empty.");
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  DOPPIO_REQUIRE(!fs::is_directory(status), "{}: cannot write the file: it is a folder.", path);
  fs::path folder;
  if (fs::is_other(status)) {
    folder = fs::temp_directory_path(error);
  } else {
    const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
    DOPPIO_REQUIRE(!error, "{}: cannot write the file: {}.", path, error.message());
    target_ = target;
    folder = target.parent_path();
  }
  std::random_device entropy;
  temporary_path_ = folder / fmt::format("{}{}-{:08x}{:08x}.partial", TemporaryPrefix(), getpid(),
                                         entropy(), entropy());
  descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  Require(descriptor_ >= 0);
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  unlink(temporary_path_.c_str());
}

void AtomicFile::Append(const void* bytes, size_t size) {
  const char* next = static_cast<const char*>(bytes);
  while (size > 0) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor_, next, size));
    Require(written > 0);
    next += written;
    size -= written;
  }
}

void AtomicFile::Commit() {
  if (target_.empty()) {  // A rename would put a plain file in the place of the device.
    std::ofstream device(path_, std::ios::binary);
    device << ReadFile(temporary_path_) << std::flush;
    Require(device.good());
    return;
  }
  Require(Synchronize(temporary_path_));
  Require(std::rename(temporary_path_.c_str(), target_.c_str()) == 0);
  Synchronize(std::filesystem::path(target_).parent_path());
}

void AtomicFile::Require(bool succeeded) const {
  DOPPIO_REQUIRE(
      succeeded, "{}: cannot write the file: {}.", path_,
      errno == ENOENT ? "its folder does not exist" : std::generic_category().message(errno));
}

void WriteFileAtomically(const std::string& path, const std::string& bytes) {
  AtomicFile file(path);
  file.Append(bytes);
  file.Commit();
}

void RemoveAbandonedFiles(const std::string& folder) {
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    if (IsAbandoned(file)) {
      std::filesystem::remove(file, ignored);
    }
  }
}

}  // namespace caffe
