#include "base/quantization.hpp"

#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "test/matchers.hpp"

namespace caffe {
namespace {

TEST(Quantization, RoundsTiesToEvenAndSaturates) {
  const Tensor reals = Tensor::FromVector<float>({5}, {-100, 0.25, 0.75, 1.1, 1000});
  const Tensor quantized = reals.Quantize(ElementType::kUint8, {{0.5}, {11}, 0});
  EXPECT_THAT(quantized.ToVector<int>(), testing::ElementsAre(0, 11, 13, 13, 255));
  EXPECT_THAT(quantized.ToVector<float>(), testing::ElementsAre(-5.5, 0, 1, 1, 122));
  EXPECT_THAT(quantized.WithoutQuantization().ToVector<float>(),
              testing::ElementsAre(0, 11, 13, 13, 255));
  quantized.Fill(2);
  EXPECT_THAT(quantized.ToVector<int>(), testing::Each(15));
}

TEST(Quantization, ScalesFollowTheirAxisIntoViews) {
  const Tensor quantized =
      Tensor::FromVector<int8_t>({2, 3, 2}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
          .WithQuantization({{1, 10, 100}, {0, 1, -1}, -2});
  const Tensor reals = quantized.Dequantize();
  EXPECT_THAT(reals.Slice(0, 0, 1).ToVector<float>(), testing::ElementsAre(1, 2, 20, 30, 600, 700));
  const std::vector<std::function<Tensor(const Tensor&)>> views = {
      [](const Tensor& x) { return x.Slice(1, 1, 2); },
      [](const Tensor& x) { return x.Slice(1, 2, 1); },
      [](const Tensor& x) { return x.Slice(1, 1, 0); },
      [](const Tensor& x) { return x.Every(1, 2, -2, 2); },
      [](const Tensor& x) { return x.Transposed(); },
      [](const Tensor& x) {
        return x.Permute({1, 2, 0});
      },
      [](const Tensor& x) {
        return x.Broadcast({2, 2, 3, 2});
      },
      [](const Tensor& x) {
        return x.Reshape({1, 2, 3, 1, 2});
      },
      [](const Tensor& x) { return x.Clone(Layout::kChannelsLast); },
  };
  for (const auto& view : views) {
    EXPECT_EQ(view(quantized).type(), ElementType::kInt8);
    EXPECT_TRUE(Agree(view(quantized), view(reals), 0));
  }
  EXPECT_THAT([&] { quantized.Reshape({12}); }, FailsWith("axis 1 has a scale for each"));
}

TEST(Quantization, FittedScalesSpanTheRange) {
  const Tensor reals = Tensor::FromVector<float>({3, 2}, {-127, 50, 0, 0, -10, 500});
  EXPECT_THAT(FitQuantization(reals, ElementType::kInt8, 0).scales,
              testing::ElementsAre(1, 1, testing::FloatEq(500.0 / 127)));
  const Quantization whole = FitQuantization(reals.Slice(0, 2, 1), ElementType::kUint8);
  EXPECT_EQ(whole, (Quantization{{2}, {5}, 0}));
}

TEST(Quantization, RefusesWhatHasNoMeaning) {
  const Tensor integers = Tensor::Full({2, 3}, ElementType::kUint8, 1);
  const std::vector<std::pair<Quantization, const char*>> rows = {
      {{{1, 1}, {}, 1}, "2 scales for axis 1 of 2 x 3"},
      {{{}, {}, 0}, "0 scales"},
      {{{1, 1}, {}, 2}, "no axis 2"},
      {{{1, 1}, {0}, 0}, "1 zero points for 2 scales"},
      {{{0}, {}, 0}, "above 0"},
      {{{NAN}, {}, 0}, "above 0"},
      {{{1}, {-1}, 0}, "outside the range of uint8"},
  };
  for (const auto& row : rows) {
    EXPECT_THAT([&] { integers.WithQuantization(row.first); }, FailsWith(row.second));
  }
  EXPECT_THAT(
      [&] {
        integers.Quantize(ElementType::kFloat16, {{1}, {}, 0});
      },
      FailsWith("not float16"));
}

}  // namespace
}  // namespace caffe
