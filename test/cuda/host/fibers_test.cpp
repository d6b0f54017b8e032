// The mistakes of cooperating threads that a GPU would only sometimes show, the host always does.
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/cuda/blocks/team.hpp"

namespace caffe::kernels::cuda {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Scratch = TeamScratch<float>;

// What each thread of one block returns, with the threads run in one order.
template <typename Body>
std::vector<float> Results(bool reversed, const Body& body) {
  std::vector<float> results(kTeamThreads);
  Fibers::reversed = reversed;
  StartBlocks<kTeamThreads, Scratch, 1>(nullptr, 1, [&](const Block& block, Scratch& shared) {
    results[block.thread] = body(block, shared);
  });
  return results;
}

// Each thread reads from thread `source` twice, with a barrier after each write and each read.
// Returns in how many of the two orders that goes wrong without the barrier `left_out`.
int OrdersThatFail(int source, int left_out) {
  const auto broadcast = [=](const Block& block, Scratch& shared) {
    float total = 0;
    int barrier = 0;
    const auto sync = [&] {
      if (barrier++ != left_out) {
        block.Sync();
      }
    };
    for (const float value : {1, 2}) {
      shared.values[block.thread] = value;
      sync();
      total += shared.values[source];
      sync();
    }
    return total;
  };
  const std::vector<float> right(kTeamThreads, 3);
  return (Results(false, broadcast) != right) + (Results(true, broadcast) != right);
}

TEST(Fibers, ShowAMissingBarrierInOneOrderOrTheOther) {
  for (const int source : {0, 100, kTeamThreads - 1}) {
    EXPECT_EQ(OrdersThatFail(source, -1), 0);
    for (const int left_out : {0, 1, 2}) {
      EXPECT_EQ(OrdersThatFail(source, left_out), source == 100 ? 2 : 1)
          << "from thread " << source << ", without barrier " << left_out;
    }
  }
}

TEST(Fibers, DoNotTakeAShuffleForABarrierBetweenWarps) {
  const auto read_across = [](const Block& block, Scratch& shared) {
    shared.values[block.thread] = 1;
    block.ShuffleXor(0, 1);
    return shared.values[block.thread ^ kWarp];
  };
  for (const bool reversed : {false, true}) {
    EXPECT_THAT(Results(reversed, read_across), testing::Contains(testing::IsNan()));
  }
}

TEST(Fibers, RefuseThreadsThatReturnEarly) {
  const auto before_barrier = [](const Block& block, Scratch&) {
    if (block.thread < 200) {
      block.Sync();
    }
    return 0;
  };
  const auto before_shuffle = [](const Block& block, Scratch&) {
    return block.thread < 200 ? block.ShuffleXor(0, 1) : 0;
  };
  EXPECT_THAT([&] { Results(false, before_barrier); }, ThrowsMessage<Error>(HasSubstr("barrier")));
  EXPECT_THAT([&] { Results(false, before_shuffle); }, ThrowsMessage<Error>(HasSubstr("shuffle")));
}

TEST(Teams, GiveEachThreadTheSumOfItsOwnTwiceOver) {
  for (int size = 1; size <= kTeamThreads; size *= 2) {
    for (int step = 1; step * size <= kTeamThreads; step *= 2) {
      const Teams teams = {size, step};
      std::vector<float> want(kTeamThreads);
      for (int a = 0; a < kTeamThreads; ++a) {
        for (int b = 0; b < kTeamThreads; ++b) {
          want[a] += teams.TeamOf({0, a}) == teams.TeamOf({0, b}) ? b * size : 0;
        }
      }
      const auto twice = [&](const Block& block, Scratch& scratch) {
        const float once = teams.Join<Sum<float>, float>(block, block.thread, scratch);
        return teams.Join<Sum<float>>(block, once, scratch);
      };
      EXPECT_EQ(Results(false, twice), want) << size << " threads, " << step << " apart";
      EXPECT_EQ(Results(true, twice), want) << size << " threads, " << step << " apart";
    }
  }
}

}  // namespace
}  // namespace caffe::kernels::cuda
