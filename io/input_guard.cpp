#include "io/input_guard.hpp"

#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>
#include <tuple>

#include <sys/stat.h>

namespace caffe {
namespace {

// The time tells a file from a later one that reuses its inode.
using FileIdentity = std::tuple<dev_t, ino_t, time_t, int64_t>;

FileIdentity IdentityOf(const struct stat& file) {
  return {file.st_dev, file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

struct ReadFiles {
  std::atomic<bool> are_guarded = false;
  std::mutex mutex;
  std::set<FileIdentity> identities;
};

// Never destroyed, as threads that load data may outlive main.
ReadFiles& TheReadFiles() {
  static auto* const files = new ReadFiles;
  return *files;
}

void NoteIfFile(const std::string& path) {
  if (struct stat file = {}; stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode)) {
    const std::lock_guard lock(TheReadFiles().mutex);
    TheReadFiles().identities.insert(IdentityOf(file));
  }
}

}  // namespace

InputGuard::InputGuard() { TheReadFiles().are_guarded = true; }

InputGuard::~InputGuard() {
  TheReadFiles().are_guarded = false;
  const std::lock_guard lock(TheReadFiles().mutex);
  TheReadFiles().identities.clear();
}

void InputGuard::NoteRead(const std::string& path) {
  if (!TheReadFiles().are_guarded) {
    return;
  }
  NoteIfFile(path);
  std::error_code is_no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path, is_no_folder)) {
    NoteIfFile(entry.path());
  }
}

bool InputGuard::WasRead(const std::string& path) {
  struct stat file = {};
  if (!TheReadFiles().are_guarded || stat(path.c_str(), &file) != 0) {
    return false;
  }
  const std::lock_guard lock(TheReadFiles().mutex);
  return TheReadFiles().identities.count(IdentityOf(file)) > 0;
}

}  // namespace caffe
