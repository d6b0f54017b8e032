#pragma once

#include <string>

#include <sys/stat.h>

namespace caffe {

// While one lives, the process remembers each file that it reads, by whatever path or link, and
// AtomicFile refuses to replace those. The command has one. The library has none, since a program
// that loads weights and saves them under the same name means to.
class InputGuard {
 public:
  InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;
  ~InputGuard();

  // Code that hands a path to another library must call this, and so may code that wants a clash
  // found before it reads. A folder stands for the files in it. Any thread may call.
  static void NoteRead(const std::string& path);
  // The same for InputFile, which has the status already.
  static void NoteOpened(const struct stat& file);
  static bool WasRead(const std::string& path);
};

}  // namespace caffe
