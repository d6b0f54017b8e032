#include "report/growing_file.hpp"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <unistd.h>

#include "base/check.hpp"

namespace caffe {

GrowingFile::GrowingFile(const std::string& path, size_t kept_bytes)
    : path_(path),
      descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    FailWith(errno);
  }
  if (ftruncate(descriptor_, kept_bytes) != 0 && errno != EINVAL) {  // A device has no length.
    const int error = errno;
    close(descriptor_);
    FailWith(error);
  }
}

GrowingFile::~GrowingFile() { close(descriptor_); }

void GrowingFile::Append(const std::string& bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written = write(descriptor_, bytes.data() + done, bytes.size() - done);
    if (written >= 0) {
      done += written;
    } else if (errno != EINTR) {
      FailWith(errno);
    }
  }
}

void GrowingFile::FailWith(int error) const {
  Fail("{}: cannot write: {}.", path_, std::strerror(error));
}

}  // namespace caffe
