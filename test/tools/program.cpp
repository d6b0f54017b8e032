#include "test/tools/program.hpp"

#include <cstdlib>
#include <filesystem>

#include <sys/wait.h>

#include "io/atomic_file.hpp"
#include "io/file.hpp"

namespace caffe {

void ProgramTest::SetUp() {
  root_ = std::filesystem::current_path();
  std::string folder = testing::TempDir() + "/XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  std::filesystem::current_path(folder);
  std::filesystem::create_symlink(root_ + "/test/reference", "reference");
}

void ProgramTest::TearDown() { std::filesystem::current_path(root_); }

Outcome ProgramTest::Shell(const std::string& line) const {
  // glog would take Bazel's TEST_TMPDIR as a request for log files.
  WriteFileAtomically("line.sh",
                      "unset TEST_TMPDIR; PATH='" + root_ + "/tools':$PATH\n" + line + "\n");
  const int status = std::system("bash line.sh >out.txt 2>err.txt </dev/null");
  return {WEXITSTATUS(status), ReadFile("out.txt"), ReadFile("err.txt")};
}

std::string ProgramTest::Output(const std::string& line) const {
  const Outcome outcome = Shell(line);
  EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome.err;
  return outcome.out;
}

}  // namespace caffe
