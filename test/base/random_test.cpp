#include "base/random.hpp"

#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(Random, SkippingEqualsDrawing) {
  Random stream(7);
  Random skipped = stream.Skipped(3);
  stream.Uniform();
  stream.Gaussian();
  EXPECT_EQ(stream.Next(), skipped.Next());
}

}  // namespace
}  // namespace caffe
