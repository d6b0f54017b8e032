#include "base/element_type.hpp"

#include <cmath>
#include <cstdint>

#include "test/matchers.hpp"

namespace caffe {
namespace {

// Each finite number, the ties between it and the next, and the doubles beside those ties.
template <typename Short>
void ExpectCorrectRounding(uint16_t infinity, double past_largest) {
  for (uint16_t bits = 0; bits < infinity; ++bits) {
    const double value = Short::FromBits(bits);
    const double next = bits + 1 < infinity ? double{Short::FromBits(bits + 1)} : past_largest;
    const double tie = (value + next) / 2;
    ASSERT_LT(value, next);
    ASSERT_EQ(Short(value).bits(), bits);
    ASSERT_EQ(Short(-value).bits(), bits | 0x8000);
    ASSERT_EQ(Short::FromBits(bits | 0x8000), -value);
    ASSERT_EQ(Short(tie).bits(), bits + bits % 2);
    ASSERT_EQ(Short(std::nextafter(tie, 0.0)).bits(), bits);
    ASSERT_EQ(Short(std::nextafter(tie, next)).bits(), bits + 1);
  }
  EXPECT_EQ(Short(1e300), INFINITY);
  EXPECT_EQ(Short(-HUGE_VAL), -INFINITY);
  EXPECT_EQ(Short(1e-300).bits(), 0);
  EXPECT_TRUE(std::isnan(static_cast<float>(Short(std::nan("")))));
}

TEST(ShortFloat, RoundsToTheNearestAndTiesToEven) {
  ExpectCorrectRounding<Float16>(0x7C00, 0x1p16);
  ExpectCorrectRounding<BFloat16>(0x7F80, 0x1p128);
}

TEST(ShortFloat, HasTheStandardBits) {
  EXPECT_EQ(Float16::FromBits(0x0001), 0x1p-24);
  EXPECT_EQ(Float16::FromBits(0x03FF), 0x1p-14 - 0x1p-24);
  EXPECT_EQ(Float16::FromBits(0x3C01), 1 + 0x1p-10);
  EXPECT_EQ(Float16::FromBits(0x7BFF), 65504);
  EXPECT_EQ(BFloat16::FromBits(0x0001), 0x1p-133);
  EXPECT_EQ(BFloat16::FromBits(0xC049), -3.140625);
}

TEST(ElementType, EachConvertsToEach) {
  const Tensor values = Tensor::FromVector<float>({2, 2}, {0, 1, 100, 127});
  constexpr int kTypes = static_cast<int>(ElementType::kBFloat16) + 1;
  for (int from = 0; from < kTypes; ++from) {
    for (int to = 0; to < kTypes; ++to) {
      const Tensor source = values.To(static_cast<ElementType>(from)).Transposed();
      EXPECT_TRUE(Agree(source.To(static_cast<ElementType>(to)), values.Transposed(), 0));
    }
  }
}

TEST(ElementType, IntegersSaturate) {
  const Tensor reals = Tensor::FromVector<float>({5}, {-1e30, -2.9, NAN, 300, INFINITY});
  EXPECT_THAT(reals.ToVector<uint8_t>(), testing::ElementsAre(0, 0, 0, 255, 255));
  EXPECT_THAT(reals.ToVector<int64_t>(), testing::ElementsAre(INT64_MIN, -2, 0, 300, INT64_MAX));
  EXPECT_THAT(reals.To(ElementType::kInt64).ToVector<int8_t>(),
              testing::ElementsAre(-128, -2, 0, 127, 127));
}

}  // namespace
}  // namespace caffe
