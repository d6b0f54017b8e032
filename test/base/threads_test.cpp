#include "base/threads.hpp"

#include "base/check.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(ParallelParts, VisitsEachItemOnce) {
  std::vector<int> visits(103);
  ParallelParts(5, 103, [&](int part, int64_t begin, int64_t end) {
    std::for_each(visits.begin() + begin, visits.begin() + end, [](int& count) { ++count; });
  });
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(ParallelParts, PassesOnTheFirstError) {
  const auto body = [](int part, int64_t, int64_t) { DOPPIO_REQUIRE(part == 0, "part {}", part); };
  EXPECT_THAT([&] { ParallelParts(4, 4, body); }, FailsWith("part 1"));
}

}  // namespace
}  // namespace caffe
