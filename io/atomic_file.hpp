// Atomic file writing, which all file output goes through. Every Error from here names the path.
#pragma once

#include <cstddef>
#include <string>

namespace caffe {

// What happens to an existing file of the same name.
enum class IfExists {
  // For a name that the user gave. While an InputGuard exists, replacing an input file throws.
  kReplace,
  // For a name that the program derived, and for rewriting in place. Unless the old file has the
  // same bytes as the new one, it is kept as PATH.~N~, with the first N that is free.
  kKeepBackup,
};

// A file that is renamed into place only once it is complete and synced to disk. Until Commit, any
// existing file is untouched; without Commit, nothing is left behind. The new file takes the mode
// and the group of the one it replaces. Replacing a write-protected file throws.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path, IfExists if_exists = IfExists::kReplace);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  // Initially an empty file. Instead of calling Append, a library that needs a path may write or
  // replace this file.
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
