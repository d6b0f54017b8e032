#include "compat/temporary_files.hpp"

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/check.hpp"

namespace caffe {

void MakeTempDir(std::string* temp_dirname) {
  const char* const parent = std::getenv("TMPDIR");
  std::string path = std::filesystem::path(parent != nullptr ? parent : "/tmp") / "caffe.XXXXXX";
  DOPPIO_REQUIRE(mkdtemp(path.data()) != nullptr, "{}: the folder cannot be made: {}.", path,
                 std::strerror(errno));
  *temp_dirname = path;
}

void MakeTempFilename(std::string* temp_filename) {
  static const std::string folder = [] {
    std::string path;
    MakeTempDir(&path);
    return path;
  }();
  static std::atomic<int> count = 0;
  *temp_filename = fmt::format("{}/{:09}", folder, count++);
}

}  // namespace caffe
