// Each file of findings/TARGET/ once crashed or hung that target, or drew a sanitizer's report.
#include <filesystem>

#include <gtest/gtest.h>

#include "base/limits.hpp"
#include "io/file.hpp"
#include "test/fuzz/targets.hpp"

namespace caffe {
namespace {

TEST(Fuzz, EachTargetTakesItsFirstSeed) {
  for (const FuzzTarget& target : FuzzTargets()) {
    EXPECT_GT(target.run(target.seeds().at(0)), 0) << target.name;
  }
}

TEST(Fuzz, EachSeedOfAFolderIsRead) {
  for (const FuzzTarget& target : {ModelTarget(), DataSetTarget()}) {
    for (const std::string& seed : target.seeds()) {
      EXPECT_GT(target.run(seed), 0) << seed;
    }
  }
}

TEST(Fuzz, WhatItFoundIsReadOrRefused) {
  SetMemoryLimit(kFuzzMemory);
  for (const FuzzTarget& target : FuzzTargets()) {
    std::error_code none_found;
    for (const auto& file :
         std::filesystem::directory_iterator("test/fuzz/findings/" + target.name, none_found)) {
      EXPECT_NO_THROW(target.run(ReadFile(file.path()))) << file.path();
    }
  }
}

}  // namespace
}  // namespace caffe
