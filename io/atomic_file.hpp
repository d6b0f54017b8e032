// The one writer of files. Every Error from here names the path.
#pragma once

#include <cstddef>
#include <string>

namespace caffe {

// What becomes of a file that already has the name.
enum class IfExists {
  // For a name that the user gave. While an InputGuard lives, a file that was read is refused.
  kReplace,
  // For a name that the program derived, and for rewriting in place. Unless the old file has the
  // same bytes as the new one, it is kept as PATH.~N~, with the first N that is free.
  kKeepBackup,
};

// A file that gets its name only once it is whole and on the disk. Until Commit, whatever had the
// name is untouched; without Commit, nothing is left behind. It takes the mode and the group of the
// file that it replaces, and refuses to replace one that is write-protected.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path, IfExists if_exists = IfExists::kReplace);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  // An empty file at first. A library that wants a path may write or replace it, in place of
  // Append.
  const std::string& temporary_path() const { return temporary_path_; }

  void Append(const void* bytes, size_t size);
  void Append(const std::string& bytes) { Append(bytes.data(), bytes.size()); }
  void Commit();

 private:
  void RequireReplaceable() const;
  void KeepBackup() const;
  void Require(bool succeeded) const;

  std::string path_;
  IfExists if_exists_;
  std::string target_;  // `path_` with its links followed; empty for a device or a pipe.
  std::string temporary_path_;
  int descriptor_ = -1;
};

void WriteFileAtomically(const std::string& path, const std::string& bytes,
                         IfExists if_exists = IfExists::kReplace);

// Throws what writing `path` would throw, so that long work can fail before it starts.
void RequireWritable(const std::string& path, IfExists if_exists = IfExists::kReplace);

}  // namespace caffe
