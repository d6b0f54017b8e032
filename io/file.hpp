// Reading and finding files. Every Error from here names the path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace caffe {

// The bytes of a file or a pipe, up to `limit` of them.
std::string ReadFile(const std::string& path, size_t limit = SIZE_MAX);

// Reads a text file, removes any byte-order mark, and converts every line end to "\n". UTF-16 is
// converted to UTF-8. Throws if the file is binary.
std::string ReadText(const std::string& path);

// Resolves a `path` that was written in `beside_file`: relative to the working directory if it
// exists there, else relative to the folder of `beside_file`, which may be "". Throws if it is in
// neither.
std::string FindFile(const std::string& path, const std::string& beside_file);

// An open file, for readers that stream.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  int descriptor() const { return descriptor_; }
  // In bytes; 0 for a pipe.
  size_t size() const { return size_; }

 private:
  int descriptor_;
  size_t size_ = 0;
};

}  // namespace caffe
