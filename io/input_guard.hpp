#pragma once

#include <string>

#include <sys/stat.h>

namespace caffe {

// While an InputGuard exists, the process records each file that it reads, by whatever path or
// link, and AtomicFile refuses to replace those files. The command-line tool creates one. The
// library does not, since a program may deliberately save weights over the file it loaded.
class InputGuard {
 public:
  InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;
  ~InputGuard();

  // Records a read. Code that passes a path to another library must call this. Other code may call
  // it to detect a conflict before reading. A folder stands for the files in it. Thread-safe.
  static void NoteRead(const std::string& path);
  // The same for InputFile, which already has the result of stat.
  static void NoteOpened(const struct stat& file);
  static bool WasRead(const std::string& path);
};

}  // namespace caffe
