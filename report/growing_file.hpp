#pragma once

#include <string>

namespace caffe {

// A file that others read while it is written. Nothing is buffered, so a process that is killed
// loses at most the end of its last piece. Every Error names the path.
class GrowingFile {
 public:
  // If the file exists, keeps its first `kept_bytes`.
  explicit GrowingFile(const std::string& path, size_t kept_bytes = 0);
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile();

  void Append(const std::string& bytes);

 private:
  [[noreturn]] void FailWith(int error) const;

  std::string path_;
  int descriptor_;
};

}  // namespace caffe
