#include <numeric>
#include <set>

#include "data/transformation.hpp"
#include "io/prototxt.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

Tensor Bytes(const Shape& shape, const Values& values) {
  return Tensor::FromVector(shape, values).To(ElementType::kUint8);
}

Tensor Augmented(const std::string& options, const Tensor& image, Phase phase = TRAIN,
                 int seed = 0) {
  TransformationParameter param;
  ParsePrototxt(options, &param, "options");
  const Transformation transformation(param, phase, ElementType::kFloat32);
  const Tensor result =
      Tensor::Empty(transformation.ResultShape(image.shape()), ElementType::kFloat32);
  transformation.Apply(image, Random(seed), result);
  return result;
}

// Channel 0 holds each pixel's row, and channel 1 its column, from 1.
Tensor Coordinates(int height, int width) {
  Values counting(std::max(height, width));
  std::iota(counting.begin(), counting.end(), 1);
  const Tensor steps = Tensor::FromVector({1, 1, std::max(height, width)}, counting);
  const Tensor image = Tensor::Empty({2, height, width}, ElementType::kUint8);
  image.Slice(0, 0, 1).CopyFrom(
      steps.Slice(2, 0, height).Transposed().Broadcast({1, height, width}));
  image.Slice(0, 1, 1).CopyFrom(steps.Slice(2, 0, width).Broadcast({1, height, width}));
  return image;
}

TEST(Augmentation, ResizingGivesPilsPixels) {
  Values squares(77);
  for (size_t i = 0; i < squares.size(); ++i) {
    squares[i] = i * i % 251;
  }
  const Tensor wide = Bytes({1, 7, 11}, squares);
  const std::vector<std::tuple<Tensor, int, Values>> cases = {
      {wide, 2, {107, 99, 106, 131, 134, 122}},
      {wide, 3, {86, 104, 66, 118, 122, 131, 117, 108, 129, 147, 137, 122}},
      {Bytes({2, 2}, {0, 25, 100, 225}), 3, {0, 13, 25, 50, 88, 125, 100, 163, 225}},
  };
  for (const auto& [image, side, expected] : cases) {
    EXPECT_THAT(Augmented(fmt::format("resize_shorter: {}", side), image).ToVector<float>(),
                testing::Pointwise(testing::FloatNear(1), expected));
  }
}

TEST(Augmentation, MeansAndDeviationsFollowTheOrderOfTheResult) {
  EXPECT_THAT(Augmented("rgb: true mean_value: [2, 4, 6] std_value: [1, 2, 4] scale: 0.5",
                        Bytes({3, 1, 1}, {30, 20, 10}))
                  .ToVector<float>(),
              ElementsAre(4, 4, 3));
  EXPECT_EQ(Augmented("rgb: true std_value: 4", Bytes({1, 1}, {10})).Item(), 2.5);
}

TEST(Augmentation, ARandomResizedCropKeepsToItsRanges) {
  const std::string options =
      "crop_size: 120 random_resized_crop { min_area: 0.2 max_area: 0.4 min_aspect_ratio: 1 "
      "max_aspect_ratio: 2 }";
  std::set<float> tops;
  for (int seed = 0; seed < 20; ++seed) {
    const Values crop = Augmented(options, Coordinates(80, 100), TRAIN, seed).ToVector<float>();
    const size_t plane = crop.size() / 2;
    const float height = crop[plane - 1] - crop[0] + 1;
    const float width = crop.back() - crop[plane] + 1;
    EXPECT_NEAR(height * width / 8000, 0.3, 0.11);
    EXPECT_NEAR(width / height, 1.5, 0.55);
    tops.insert(crop[0]);
  }
  EXPECT_GT(tops.size(), 10);
  // Nothing that is drawn fits this one, so its middle is taken.
  const Values strip = Augmented(options, Coordinates(2, 200)).ToVector<float>();
  EXPECT_EQ(strip[strip.size() / 2], 99);
  EXPECT_EQ(strip.back(), 102);
}

TEST(Augmentation, JitterScalesEachPropertyByOneFactor) {
  const Tensor pixels = Bytes({3, 1, 2}, {40, 100, 60, 100, 120, 100});
  const Values before = pixels.ToVector<float>();
  const float gray = 0.114 * 40 + 0.587 * 60 + 0.299 * 120;
  // What the first pixel's colours move towards, or away from.
  for (const auto& [property, pivot] :
       {std::pair("brightness", 0.0F), {"contrast", (gray + 100) / 2}, {"saturation", gray}}) {
    std::set<float> factors;
    for (int seed = 0; seed < 20; ++seed) {
      const Values after =
          Augmented(fmt::format("color_jitter {{ {}: 0.5 }}", property), pixels, TRAIN, seed)
              .ToVector<float>();
      const float factor = (after[4] - after[0]) / (before[4] - before[0]);
      EXPECT_NEAR(after[2], pivot + factor * (before[2] - pivot), 1.5) << property;
      factors.insert(factor);
    }
    EXPECT_NEAR(*factors.begin(), 0.6, 0.12) << property;
    EXPECT_NEAR(*factors.rbegin(), 1.4, 0.12) << property;
  }
  std::set<float> middles;
  for (int seed = 0; seed < 20; ++seed) {
    const Values turned =
        Sorted(Augmented("color_jitter { hue: 0.5 }", pixels.Slice(2, 0, 1), TRAIN, seed)
                   .ToVector<float>());
    EXPECT_THAT(turned, ElementsAre(40, testing::_, 120));
    middles.insert(turned[1]);
  }
  EXPECT_GT(middles.size(), 10);
}

TEST(Augmentation, ErasingZerosOneRectangleAfterTheMean) {
  int erased = 0;
  for (int seed = 0; seed < 60; ++seed) {
    const Values values =
        Augmented("mean_value: -1 random_erasing { probability: 0.25 min_area: 0.1 max_area: 0.2 }",
                  Coordinates(30, 40), TRAIN, seed)
            .ToVector<float>();
    const double share = 1.0 * std::count(values.begin(), values.end(), 0) / values.size();
    EXPECT_TRUE(share == 0 || std::abs(share - 0.15) < 0.06) << share;
    erased += share > 0 ? 1 : 0;
  }
  EXPECT_NEAR(erased, 15, 8);
}

TEST(Augmentation, TheStreamFixesTrainingAndTestingHasNoChance) {
  const std::string options =
      "crop_size: 8 random_resized_crop {} color_jitter { brightness: 0.5 } "
      "random_erasing { probability: 1 }";
  const Tensor image = Coordinates(20, 30).Slice(0, 1, 1);
  const auto run = [&](Phase phase, int seed) {
    return Augmented(options, image, phase, seed).ToVector<float>();
  };
  EXPECT_EQ(run(TRAIN, 1), run(TRAIN, 1));
  EXPECT_NE(run(TRAIN, 1), run(TRAIN, 2));
  EXPECT_EQ(run(TEST, 1),
            Augmented("resize_shorter: 8 crop_size: 8", image, TEST).ToVector<float>());
}

TEST(Augmentation, RefusesWhatItCannotDo) {
  const Tensor image = Coordinates(2, 100);
  const std::vector<std::tuple<std::string, Tensor, std::string>> cases = {
      {"random_resized_crop {}", image, "needs a crop_size"},
      {"crop_size: 1 random_resized_crop { min_area: 2 }", image, "min_area 2"},
      {"random_erasing { min_aspect_ratio: 0 }", image, "min_aspect_ratio 0"},
      {"random_erasing { probability: 50 }", image, "probability 50"},
      {"color_jitter { hue: 0.6 }", image, "the hue 0.6"},
      {"color_jitter { contrast: nan }", image, "the contrast nan"},
      {"resize_shorter: 2 crop_size: 3", image, "at least the crop_size"},
      {"resize_shorter: 4000", image, "no side may be above"},
      {"std_value: 0", image, "std_value is 0"},
      {"std_value: [1, 2, 3]", image, "3 std_value for 2 channels"},
      {"rgb: true", image, "the image has 2"},
      {"resize_shorter: 1", image.To(ElementType::kFloat32), "images of bytes"},
      {"resize_shorter: 1", Bytes({2}, {1, 2}), "are for images"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { Augmented(std::get<0>(row), std::get<1>(row)); },
                FailsWith(std::get<2>(row)));
  }
}

}  // namespace
}  // namespace caffe
