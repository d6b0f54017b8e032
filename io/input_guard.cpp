#include "io/input_guard.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <set>
#include <string_view>
#include <vector>

namespace caffe {
namespace {

// The time tells a file from a later one that reuses its inode.
size_t HashOf(const struct stat& file) {
  const std::array<uint64_t, 4> identity = {file.st_dev, file.st_ino,
                                            static_cast<uint64_t>(file.st_mtim.tv_sec),
                                            static_cast<uint64_t>(file.st_mtim.tv_nsec)};
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(identity.data()), sizeof(identity)});
}

// A set that takes little more than the numbers do, as training may read millions of files.
class HashSet {
 public:
  bool Has(size_t hash) const {
    return recent_.count(hash) > 0 || std::binary_search(sorted_.begin(), sorted_.end(), hash);
  }

  void Add(size_t hash) {
    if (!Has(hash)) {
      recent_.insert(hash);
    }
    if (recent_.size() > sorted_.size() / kSortedForEachRecent) {
      const auto added = sorted_.insert(sorted_.end(), recent_.begin(), recent_.end());
      std::inplace_merge(sorted_.begin(), added, sorted_.end());
      recent_.clear();
    }
  }

 private:
  static constexpr size_t kSortedForEachRecent = 64;

  std::vector<size_t> sorted_;
  std::set<size_t> recent_;
};

struct ReadFiles {
  std::atomic<bool> are_guarded = false;
  std::mutex mutex;
  HashSet hashes;
};

// Never destroyed, as threads that load data may outlive main.
ReadFiles& TheReadFiles() {
  static auto* const files = new ReadFiles;
  return *files;
}

}  // namespace

InputGuard::InputGuard() { TheReadFiles().are_guarded = true; }

InputGuard::~InputGuard() {
  TheReadFiles().are_guarded = false;
  const std::lock_guard lock(TheReadFiles().mutex);
  TheReadFiles().hashes = {};
}

void InputGuard::NoteRead(const std::string& path) {
  struct stat file = {};
  if (!TheReadFiles().are_guarded || stat(path.c_str(), &file) != 0) {
    return;
  }
  if (!S_ISDIR(file.st_mode)) {
    NoteOpened(file);
    return;
  }
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
    if (stat(entry.path().c_str(), &file) == 0) {
      NoteOpened(file);
    }
  }
}

void InputGuard::NoteOpened(const struct stat& file) {
  if (TheReadFiles().are_guarded && S_ISREG(file.st_mode)) {
    const std::lock_guard lock(TheReadFiles().mutex);
    TheReadFiles().hashes.Add(HashOf(file));
  }
}

bool InputGuard::WasRead(const std::string& path) {
  struct stat file = {};
  if (!TheReadFiles().are_guarded || stat(path.c_str(), &file) != 0) {
    return false;
  }
  const std::lock_guard lock(TheReadFiles().mutex);
  return TheReadFiles().hashes.Has(HashOf(file));
}

}  // namespace caffe
