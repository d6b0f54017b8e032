#include "base/tensor.hpp"

#include <numeric>

#include "test/matchers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

Tensor Counting(const Shape& shape) {
  std::vector<float> values(shape.count());
  std::iota(values.begin(), values.end(), 0.0F);
  return Tensor::FromVector(shape, values);
}

TEST(Shape, RefusesWhatItCannotCount) {
  EXPECT_THAT([] { Shape({2, -1}).count(); }, FailsWith("2 x -1", "negative"));
  EXPECT_THAT([] { Shape::Filled(4, 1 << 20).count(); }, FailsWith("64 bits"));
  EXPECT_THAT([] { Shape::Filled(33, 1); }, FailsWith("at most 32"));
}

TEST(Shape, BroadcastsBothWays) {
  EXPECT_EQ(BroadcastShapes({3, 1}, {2, 1, 4}), Shape({2, 3, 4}));
  EXPECT_THAT([] { BroadcastShapes({3}, {4}); }, FailsWith("do not broadcast"));
}

TEST(Tensor, ChannelsLastKeepsTheValuesAndMovesTheMemory) {
  for (const Shape& shape : {Shape{2, 3, 40, 41}, Shape{3, 37, 5, 7}, Shape{2, 20, 3}}) {
    const Tensor plain = Counting(shape);
    const Tensor last = plain.Clone(Layout::kChannelsLast);
    EXPECT_FALSE(last.Is(Layout::kPlain));
    EXPECT_EQ(last.data<float>()[1], shape.count(2));
    EXPECT_EQ(last.ToVector<float>(), plain.ToVector<float>());
    EXPECT_EQ(last.ToVector<int32_t>(), plain.ToVector<int32_t>());
  }
}

TEST(Tensor, ViewsShareMemory) {
  const Tensor matrix = Counting({2, 3});
  EXPECT_THAT(matrix.Permute({1, 0}).ToVector<float>(), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(matrix.Slice(1, 2, 1).Broadcast({2, 2}).ToVector<float>(), ElementsAre(2, 2, 5, 5));
  matrix.Slice(1, 1, 2).Fill(9);
  EXPECT_THAT(matrix.ToVector<float>(), ElementsAre(0, 9, 9, 3, 9, 9));
}

TEST(Tensor, RefusesViewsThatDoNotFit) {
  const Tensor matrix = Counting({2, 3});
  EXPECT_THAT([&] { matrix.Slice(1, 2, 2); }, FailsWith("2 x 3"));
  EXPECT_THAT([&] { matrix.Permute({1, 1}); }, FailsWith("not an order"));
  EXPECT_THAT([&] { matrix.Permute({1, 0}).Reshape({6}); }, FailsWith("not plain"));
  EXPECT_THAT([&] { matrix.data<double>(); }, FailsWith("float32", "float64"));
}

TEST(Tensor, RefusesMoreMemoryThanTheMachineHas) {
  const Shape huge = {1 << 24, 1 << 24};
  EXPECT_THAT([&] { Tensor::Empty(huge, ElementType::kFloat32); }, FailsWith("1.0 PiB"));
}

}  // namespace
}  // namespace caffe
