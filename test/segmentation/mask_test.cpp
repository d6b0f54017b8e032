#include "data/segmentation/mask_coding.hpp"
#include "io/prototxt.hpp"
#include "test/segmentation/masks.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

const std::string kMaskSamples = "test/segmentation/samples/";

TEST(Masks, KeepAllTheBitsOfTheirLevels) {
  for (const char* name : {"16_bits.png", "16_bits.tif", "32_bits.tif", "turned.png"}) {
    const Mask mask = ReadMask(kMaskSamples + name);
    EXPECT_EQ(mask.width, 3) << name;
    EXPECT_THAT(mask.values, ElementsAre(0, 300, 600, 600, 0, 300)) << name;
  }
  EXPECT_THAT(ReadMask(kMaskSamples + "1_bit.png").values, ElementsAre(0, 255, 255, 255, 0, 255));
  EXPECT_THAT([] { ReadMask(kMaskSamples + "float.tif"); },
              FailsWith("float.tif", "whole numbers"));
}

TEST(Masks, KeepThePalettesIndices) {
  const Mask mask = ReadMask(kMaskSamples + "2_bit_palette.png");
  EXPECT_THAT(mask.values, ElementsAre(0, 1, 2, 2, 0, 1));
  EXPECT_EQ(mask.ColourOf(1), MaskColour(128, 0, 0));
  const std::string copy = ScratchFile("copy.png", EncodeMask(mask));
  EXPECT_EQ(ReadMask(copy).values, mask.values);
  EXPECT_EQ(ReadImage(copy).pixels, ReadImage(kMaskSamples + "2_bit_palette.png").pixels);
}

TEST(Masks, TellGrayFromColourAndReadOpacity) {
  Image image(1, 3, 3);
  image.pixels = {7, 7, 7, 255, 0, 0, 255, 255, 255};
  EXPECT_THAT(ReadMask(ScratchImage("a.png", image)).values,
              ElementsAre(7, MaskColour(0, 0, 255), 255));
  image = Image(1, 2, 4);
  image.pixels = {9, 9, 9, 0, 5, 5, 5, 255};
  EXPECT_THAT(ReadMask(ScratchImage("b.png", image)).values, ElementsAre(0, 5));
  image.pixels = {0, 0, 0, 0, 0, 0, 0, 255};
  EXPECT_THAT(ReadMask(ScratchImage("c.png", image)).values, ElementsAre(0, 255));
}

MaskCoding CodingOf(const std::string& options) {
  SegmentationDataParameter param;
  ParsePrototxt(options, &param, "options");
  return MaskCoding(param);
}

TEST(MaskCoding, TakesABlendForTheNearestValueButNotAnArea) {
  const MaskCoding coding = CodingOf("mask_value: [0, 255] ignore_value: 9 ignore_label: -1");
  const Mask edge = {1, 5, {0, 100, 200, 255, 9}};
  std::vector<int> labels(5);
  for (int x = 0; x < 5; ++x) {
    labels[x] = coding.LabelAt(edge, 0, x);
  }
  EXPECT_THAT(labels, ElementsAre(0, -1, 1, 1, -1));
  const Mask area = {3, 3, std::vector<uint32_t>(9, 128)};
  EXPECT_THAT([&] { coding.LabelAt(area, 1, 1); }, FailsWith("the value 128", "no known class"));
}

TEST(MaskCoding, RefusesWhatItCannotTell) {
  const Mask red = {1, 1, {MaskColour(255, 0, 0)}};
  EXPECT_EQ(CodingOf("mask_value: [0xFF000000, 0xFFFF0000]").LabelAt(red, 0, 0), 1);
  EXPECT_THAT([&] { CodingOf("").LabelAt(red, 0, 0); }, FailsWith("#ff0000", "mask_value"));
  EXPECT_THAT([] { CodingOf("mask_value: [0, 0xFFFF0000]"); }, FailsWith("colors and numbers"));
  EXPECT_THAT([] { CodingOf("mask_value: [0, 3] ignore_value: 3"); }, FailsWith("more than once"));
}

}  // namespace
}  // namespace caffe
