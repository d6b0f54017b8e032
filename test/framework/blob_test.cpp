#include "framework/blob.hpp"

#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Blob, HasNoElementsUntilShapedAndOneAsAScalar) {
  Blob<float> blob;
  EXPECT_EQ(blob.count(), 0);
  blob.Reshape(vector<int>());
  EXPECT_EQ(blob.count(), 1);
  EXPECT_EQ(blob.num(), 1);
}

TEST(Blob, TakesNoMemoryUntilUsed) {
  const Blob<double> blob(1 << 15, 1 << 15, 1 << 10, 1);
  EXPECT_EQ(blob.dims().count(), int64_t{1} << 40);
  EXPECT_THAT([&] { blob.count(); }, FailsWith("an int cannot hold"));
  EXPECT_THAT([&] { blob.cpu_data(); }, FailsWith("out of memory", "8.0 TiB"));
}

TEST(Blob, ShowsAChannelsLastValueInCaffesOrder) {
  Blob<float> blob(1, 2, 1, 2);
  const Tensor value = Tensor::FromVector<float>(blob.dims(), {1, 2, 3, 4});
  blob.set_data(value.Clone(Layout::kChannelsLast));
  EXPECT_EQ(blob.data_tensor().layout(), Layout::kChannelsLast);
  blob.Reshape({4});
  EXPECT_THAT(vector(blob.cpu_data(), blob.cpu_data() + 4), ElementsAre(1, 2, 3, 4));
}

TEST(Blob, KeepsItsElementsAndItsPointerWhileItFits) {
  Blob<int> blob(vector<int>{4});
  int* const pointer = blob.mutable_cpu_data();
  pointer[3] = 7;
  blob.Reshape({2});
  blob.Reshape({2, 2});
  EXPECT_EQ(blob.cpu_data(), pointer);
  EXPECT_EQ(blob.data_at({1, 1}), 7);
  blob.Reshape({5});
  EXPECT_THAT(blob.data_tensor().ToVector<int>(), Each(0));
}

TEST(Blob, WritesThroughToMemoryThatWasHandedIn) {
  float memory[2] = {1, 2};
  Blob<float> blob(vector<int>{2});
  blob.set_cpu_data(memory);
  EXPECT_EQ(blob.sumsq_data(), 5);
  blob.set_data(Tensor::Full({2}, ElementType::kFloat32, 3));
  EXPECT_THAT(memory, Each(3));
}

TEST(Blob, IsHandedOutOnlyWhilePinned) {
  Blob<float> blob({2});
  std::shared_ptr<void> pin = blob.data()->Pin();
  auto* const elements = static_cast<float*>(pin.get());
  blob.set_data(Tensor::FromVector<float>({2}, {1, 2}));
  EXPECT_EQ(elements[1], 2);
  elements[0] = 3;
  pin.reset();
  EXPECT_FALSE(blob.data()->handed_out());
  EXPECT_EQ(blob.data_at({0}), 3);
  EXPECT_EQ(blob.data()->version(), blob.data()->version());
  EXPECT_EQ(blob.data()->Pin().get(), elements);

  const Tensor passed_on = blob.data_tensor();
  static_cast<float*>(blob.data()->Pin().get())[0] = 4;
  EXPECT_EQ(passed_on.data<float>()[0], 3);
  EXPECT_EQ(blob.data_at({0}), 4);
}

TEST(Blob, AValuePassedOnIsSafeFromLaterWrites) {
  Blob<float> first(vector<int>{2});
  Blob<float> second(vector<int>{2});
  float* const pointer = first.mutable_cpu_data();
  second.set_data(first.data_tensor());
  pointer[0] = 5;
  EXPECT_EQ(second.asum_data(), 0);

  const Tensor before = second.data_tensor();
  second.mutable_data_tensor().Fill(1);
  EXPECT_THAT(before.ToVector<float>(), Each(0));
}

TEST(Blob, SharedDataIsSeenByBoth) {
  Blob<float> owner(vector<int>{3});
  Blob<float> sharer(vector<int>{1, 3});
  sharer.ShareData(owner);
  owner.set_data(Tensor::Full({3}, ElementType::kFloat32, 2));
  sharer.set_diff(Tensor::Full({3}, ElementType::kFloat32, 0.5));
  sharer.Update();
  EXPECT_THAT(owner.data_tensor().ToVector<float>(), Each(1.5));
}

TEST(Blob, RoundTripsThroughAProto) {
  Random random(1);
  Blob<double> blob(2, 3, 1, 2);
  blob.set_data(RandomTensor(blob.dims(), &random));
  blob.set_diff(RandomTensor(blob.dims(), &random));
  BlobProto proto;
  blob.ToProto(&proto, true);
  Blob<float> copy;
  copy.FromProto(proto);
  EXPECT_TRUE(Agree(copy.data_tensor(), blob.data_tensor(), 0));
  EXPECT_TRUE(Agree(copy.diff_tensor(), blob.diff_tensor(), 0));
}

TEST(Blob, EqualsALegacyShapePaddedInFront) {
  BlobProto legacy;
  legacy.set_num(1);
  legacy.set_channels(1);
  legacy.set_height(3);
  legacy.set_width(2);
  EXPECT_TRUE(Blob<float>(vector<int>{3, 2}).ShapeEquals(legacy));
  EXPECT_FALSE(Blob<float>(vector<int>{3, 2, 1}).ShapeEquals(legacy));
}

}  // namespace
}  // namespace caffe
