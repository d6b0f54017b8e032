#include "c/memory_file.hpp"

#include <cerrno>
#include <system_error>

#include <sys/mman.h>
#include <unistd.h>

#include "base/check.hpp"

namespace caffe::c {

MemoryFile::MemoryFile(std::string_view bytes) : descriptor_(memfd_create("doppio", MFD_CLOEXEC)) {
  DOPPIO_REQUIRE(descriptor_ >= 0, "cannot make a file in memory: {}.",
                 std::generic_category().message(errno));
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written > 0) {
      bytes.remove_prefix(written);
    } else if (const int cause = errno; cause != EINTR) {
      close(descriptor_);
      Fail("cannot write to a file in memory: {}.", std::generic_category().message(cause));
    }
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

}  // namespace caffe::c
