#include "io/atomic_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>

#include <fcntl.h>
#include <glog/logging.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "io/input_guard.hpp"
#include "io/partial_files.hpp"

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

bool HaveSameBytes(const std::string& first_path, const std::string& second_path) {
  using Bytes = std::istreambuf_iterator<char>;
  std::ifstream first(first_path, std::ios::binary);
  std::ifstream second(second_path, std::ios::binary);
  return first && second && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

// As far as the file system and the user's rights allow.
void CopyAccessRights(const struct stat& old_file, const std::string& path) {
  const bool has_group = chown(path.c_str(), old_file.st_uid, old_file.st_gid) == 0 ||
                         chown(path.c_str(), -1, old_file.st_gid) == 0;
  // The rights of the old group must not pass to another one.
  chmod(path.c_str(), old_file.st_mode & (has_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

}  // namespace

AtomicFile::AtomicFile(const std::string& path, IfExists if_exists)
    : path_(path), if_exists_(if_exists) {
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
    RequireReplaceable();
  }
  temporary_path_ = PartialPathIn(folder);
  // What will replace a file is private until it is given that file's mode.
  const mode_t mode = fs::exists(status) ? 0600 : 0666;
  descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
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
  if (struct stat old_file = {}; stat(target_.c_str(), &old_file) == 0) {
    RequireReplaceable();
    if (if_exists_ == IfExists::kKeepBackup && !HaveSameBytes(target_, temporary_path_)) {
      KeepBackup();
    }
    CopyAccessRights(old_file, temporary_path_);
  }
  Require(std::rename(temporary_path_.c_str(), target_.c_str()) == 0);
  Synchronize(std::filesystem::path(target_).parent_path());
}

void AtomicFile::RequireReplaceable() const {
  DOPPIO_REQUIRE(if_exists_ == IfExists::kKeepBackup || !InputGuard::WasRead(target_),
                 "writing {} would overwrite a file that this command reads. Choose another name.",
                 path_);
  Require(access(target_.c_str(), W_OK) == 0 || errno == ENOENT);
}

// The old file keeps its own name too until the new one takes it, so the name is never missing.
void AtomicFile::KeepBackup() const {
  namespace fs = std::filesystem;
  std::error_code failure;
  std::string backup;
  int number = 0;
  do {
    backup = fmt::format("{}.~{}~", path_, ++number);
    failure = LinkOrCopy(target_, backup);
  } while (failure == std::errc::file_exists);
  if (std::error_code ignored; failure) {
    fs::remove(backup, ignored);
  }
  DOPPIO_REQUIRE(!failure, "{} is in the way, and cannot be kept as {}: {}. Choose another name.",
                 path_, backup, failure.message());
  LOG(WARNING) << ForTerminal(
      fmt::format("Replacing {}. The old one is kept as {}.", path_, backup));
}

void AtomicFile::Require(bool succeeded) const {
  DOPPIO_REQUIRE(
      succeeded, "{}: cannot write the file: {}.", path_,
      errno == ENOENT ? "its folder does not exist" : std::generic_category().message(errno));
}

void WriteFileAtomically(const std::string& path, const std::string& bytes, IfExists if_exists) {
  AtomicFile file(path, if_exists);
  file.Append(bytes);
  file.Commit();
}

void RequireWritable(const std::string& path, IfExists if_exists) {
  const AtomicFile never_committed(path, if_exists);
}

}  // namespace caffe
