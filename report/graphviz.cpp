#include "report/graphviz.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/check.hpp"

namespace caffe {
namespace {

// A file with no name. Unlike a pipe, it never makes either side wait.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& bytes = "") : file_(std::tmpfile(), std::fclose) {
    DOPPIO_REQUIRE(file_ != nullptr &&
                       std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() &&
                       std::fseek(file_.get(), 0, SEEK_SET) == 0,
                   "cannot write a temporary file for Graphviz: {}.", std::strerror(errno));
  }

  int descriptor() const { return fileno(file_.get()); }

  std::string Contents() const {
    std::string bytes(lseek(descriptor(), 0, SEEK_END), '\0');
    DOPPIO_REQUIRE(
        pread(descriptor(), bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()),
        "cannot read what Graphviz wrote: {}.", std::strerror(errno));
    return bytes;
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

}  // namespace

std::string RenderGraph(const std::string& dot, const std::string& format) {
  const ScratchFile input(dot);
  const ScratchFile output;
  const ScratchFile complaints;
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, complaints.descriptor(), STDERR_FILENO);
  std::string words[] = {"dot", "-T" + format, format == "png" ? "-Gdpi=144" : "-Gdpi=72"};
  char* const arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, "dot", &streams, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&streams);
  DOPPIO_REQUIRE(error != ENOENT,
                 "drawing needs Graphviz, and its program `dot` is not on the PATH. Install it, on "
                 "Debian with `apt install graphviz`.");
  DOPPIO_REQUIRE(error == 0, "cannot run Graphviz's `dot`: {}.", std::strerror(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    DOPPIO_REQUIRE(errno == EINTR, "cannot wait for Graphviz's `dot`: {}.", std::strerror(errno));
  }
  if (status != 0) {
    const std::string said = complaints.Contents();
    Fail("Graphviz's `dot` failed, and said \"{}\".", said.substr(0, said.find('\n')));
  }
  return output.Contents();
}

}  // namespace caffe
