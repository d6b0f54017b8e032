#pragma once

#include <string>
#include <utility>

#include <sys/types.h>

namespace caffe {

// Keeps other processes from writing under a snapshot prefix, on other machines too if the file
// system shares its locks. The lock is on a hidden file beside the snapshots, and is released when
// the process exits, even by a crash. Solvers in one process do not exclude each other.
class PrefixLock {
 public:
  explicit PrefixLock(std::string prefix) : prefix_(std::move(prefix)) {}
  PrefixLock(const PrefixLock&) = delete;
  PrefixLock& operator=(const PrefixLock&) = delete;
  ~PrefixLock() { Release(); }

  // Throws if another process holds the lock. Does nothing where locking is impossible: in a
  // read-only folder, or on a file system without locks.
  void Acquire();
  void Release();

 private:
  std::string prefix_;
  std::string path_;
  int descriptor_ = -1;
  pid_t holder_ = 0;  // A forked child has the descriptor too, but not the lock.
};

}  // namespace caffe
