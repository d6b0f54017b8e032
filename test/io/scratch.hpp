// Files for the test that is running.
#pragma once

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "io/atomic_file.hpp"
#include "io/file.hpp"

namespace caffe {

inline const std::string kSamples = "test/io/samples/";
inline const std::string kReferenceData = "test/reference/data/";
inline const std::string kReferenceSolvers = "test/reference/solvers/";

// A path in a folder that only this test uses.
inline std::string ScratchPath(const std::string& name = "") {
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  const auto folder =
      std::filesystem::path(testing::TempDir()) / test->test_suite_name() / test->name();
  std::filesystem::create_directories(folder);
  return folder / name;
}

inline std::string ScratchFile(const std::string& name, const std::string& bytes) {
  WriteFileAtomically(ScratchPath(name), bytes);
  return ScratchPath(name);
}

inline std::vector<std::string> NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

// Runs `action` while no file can grow beyond `bytes`, as on a disk that fills.
template <typename Action>
void WithRoomFor(rlim_t bytes, const Action& action) {
  struct Restorer {
    ~Restorer() { setrlimit(RLIMIT_FSIZE, &limit); }
    rlimit limit;
  } before = {};
  getrlimit(RLIMIT_FSIZE, &before.limit);
  const rlimit small = {bytes, before.limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  action();
}

}  // namespace caffe
