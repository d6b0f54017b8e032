#include "base/arena.hpp"

#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(Arena, MergesFreedNeighbours) {
  Arena arena;
  void* const first = arena.Allocate(1000);
  void* const second = arena.Allocate(1000);
  void* const third = arena.Allocate(1000);
  arena.Free(first, 1000);
  arena.Free(second, 1000);
  EXPECT_EQ(arena.Allocate(2000), first);
  arena.Free(first, 2000);
  arena.Free(third, 1000);
  EXPECT_EQ(arena.bytes_in_use(), 0);
  EXPECT_EQ(arena.peak_bytes(), 3 * 1024);
}

TEST(Arena, LivesAsLongAsItsTensors) {
  auto arena = std::make_shared<Arena>();
  const Tensor tensor = Tensor::Empty({}, ElementType::kFloat32, Layout::kPlain, arena);
  arena.reset();
  tensor.Fill(3);
  EXPECT_EQ(tensor.Item(), 3);
}

}  // namespace
}  // namespace caffe
