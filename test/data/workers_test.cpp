#include "data/workers.hpp"

#include <atomic>

#include <gtest/gtest.h>

namespace caffe {
namespace {

TEST(Workers, RunEveryCallOnTheSameFewThreads) {
  Workers workers;
  std::atomic<int> threads = 0;
  for (int round = 0; round < 50; ++round) {
    const int count = 1 + round % 4;
    std::atomic<int> calls = 0;
    workers.Run(count, [&] {
      thread_local bool counted = false;
      threads += counted ? 0 : 1;
      counted = true;
      ++calls;
    });
    EXPECT_EQ(calls, count);
  }
  EXPECT_LE(threads, 4);
}

}  // namespace
}  // namespace caffe
