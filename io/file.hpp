// Reading and finding files. Every Error from here names the path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace caffe {

// The bytes of a file or a pipe, up to `limit` of them.
std::string ReadFile(const std::string& path, size_t limit = SIZE_MAX);

// A file that a person wrote, with no byte-order mark and with "\n" for every line end. UTF-16
// becomes UTF-8. Throws if the file is binary.
std::string ReadText(const std::string& path);

// Where to find the file or folder that `beside_file` calls `path`: from the working directory if
// it is there, else from the folder of `beside_file`, which may be empty. Throws if in neither.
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
