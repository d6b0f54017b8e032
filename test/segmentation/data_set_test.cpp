#include "finetune/segmentation/data_set.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "finetune/segmentation/layout.hpp"
#include "test/segmentation/masks.hpp"

namespace caffe::segmentation {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SegmentationSet : public testing::Test {
 protected:
  static constexpr int kPairs = 5;

  void SetUp() override { Clear(); }
  static void Clear() { std::filesystem::remove_all(ScratchPath()); }

  // In the names, {} stands for the number of the pair.
  static void Write(const Image& mask, const std::string& mask_name = "masks/{}.png",
                    const std::string& image_name = "images/{}.jpg") {
    for (int i = 0; i < kPairs; ++i) {
      ScratchImage(fmt::format(fmt::runtime(image_name), i), Image(mask.height, mask.width, 3));
      ScratchImage(fmt::format(fmt::runtime(mask_name), i), mask);
    }
  }
  static void WriteWithPalette(const std::string& name, const std::vector<uint32_t>& indices,
                               const std::vector<uint32_t>& palette) {
    Mask mask = ReadMask(ScratchImage(name, Stripes(indices)));
    mask.palette = palette;
    ScratchFile(name, EncodeMask(mask));
  }
  static DataSet Read() { return ReadDataSet(ScratchPath()); }
  static std::string Coding() { return Read().coding.ShortDebugString(); }
  static std::vector<std::string> Names() { return Read().data.class_names; }
};

TEST_F(SegmentationSet, FindsTheUsualLayouts) {
  for (const auto& [masks, images] :
       {std::pair("masks/{}.png", "images/{}.jpg"),
        {"Annotations/{}.PNG", "Images/{}.JPG"},
        {"labels/a b/{}_mask.bmp", "imgs/a b/{}.png"},
        {"masks/mask{}.png", "images/img_{}.png"},
        {"masks/{}.jpg.png", "images/{}.jpg"},
        {"V/07/SegmentationClass/{}.png", "V/07/JPEGImages/{}.jpg"}}) {
    Clear();
    Write(Stripes({0, 1}), masks, images);
    const TaskData data = Read().data;
    EXPECT_EQ(data.training_images, 4) << masks;
    EXPECT_EQ(data.validation_images, 1) << masks;
    EXPECT_EQ(data.typical_side, kMaskSide);
    EXPECT_THAT(data.lists.at(kTrainingList) + data.lists.at(kValidationList),
                HasSubstr(fmt::format("{}\" \"{}\"\n", fmt::format(fmt::runtime(images), 3),
                                      ScratchPath(fmt::format(fmt::runtime(masks), 3)))));
  }
}

TEST_F(SegmentationSet, FollowsItsOwnSplit) {
  for (const char* form : {"{0}/{1}/{{}}.png", "{1}/{0}/{{}}.png", "{0}_{1}/{{}}.png"}) {
    Clear();
    const auto name = [&](const char* part, const char* content) {
      return fmt::format(fmt::runtime(form), part, content);
    };
    for (const char* part : {"train", "val"}) {
      Write(Stripes({0, 1}), name(part, "masks"), name(part, "images"));
    }
    ScratchImage(fmt::format(fmt::runtime(name("test", "images")), 9), Stripes({0}));
    const TaskData data = Read().data;
    EXPECT_EQ(data.training_images, kPairs) << form;
    EXPECT_EQ(data.validation_images, kPairs) << form;
  }
}

TEST_F(SegmentationSet, FollowsVocsLists) {
  Write(Stripes({0, 1}), "SegmentationClass/{}.png", "JPEGImages/{}.jpg");
  ScratchImage("JPEGImages/no_mask.jpg", Stripes({0}));
  std::filesystem::create_directories(ScratchPath("ImageSets/Segmentation"));
  ScratchFile("ImageSets/Segmentation/train.txt", "0\r\n1\r\n2\r\n");
  ScratchFile("ImageSets/Segmentation/val.txt", "3\n4\n");
  EXPECT_EQ(Read().data.validation_images, 2);
}

TEST_F(SegmentationSet, FollowsListsBesideItsFolders) {
  Write(Stripes({0, 1}));
  ScratchFile("train.txt", "images/0.jpg masks/0.png\n1.jpg\n3\n");
  ScratchFile("val.txt", "3\n4\n");
  const TaskData data = Read().data;
  EXPECT_EQ(data.training_images, 2);
  EXPECT_THAT(data.lists.at(kValidationList),
              testing::AllOf(HasSubstr("images/3.jpg"), HasSubstr("images/4.jpg")));
}

TEST_F(SegmentationSet, ListsDoNotDependOnTheSpelling) {
  Write(Stripes({0, 1}));
  EXPECT_EQ(ReadDataSet(ScratchPath("./masks/..")).data.lists, Read().data.lists);
}

TEST_F(SegmentationSet, RefusesAMaskThatTwoImagesClaim) {
  Write(Stripes({0, 1}), "masks/eye{}.png", "images/eye{}.jpg");
  ScratchImage("images/eye1_L.jpg", Stripes({0}));
  EXPECT_THAT(Read, FailsWith("masks/eye1.png", "images/eye1.jpg", "images/eye1_L.jpg"));
}

TEST_F(SegmentationSet, StrayPixelsDoNotMakeWhiteTheIgnoredLabel) {
  Write(Stripes({0, 255}));
  for (const auto& [stray, object] : {std::pair(0, 255), {254, 255}, {0, 0}}) {
    ScratchImage("masks/2.png", Drawn([stray = stray, object = object](int y, int x) {
                   return y == 5 && x == 5 ? 1 : y == 5 && x == 40 ? stray : x > 24 ? object : 0;
                 }));
    EXPECT_EQ(Coding(), "mask_value: 0 mask_value: 255") << stray << " " << object;
  }
}

TEST_F(SegmentationSet, GivesNamesToTheLevelsOfTheirLines) {
  Write(Stripes({0, 100, 200}));
  for (const char* list : {"100 road\n200 car\n250 sky", "name,id\nsky,250\nroad,100\ncar,200"}) {
    ScratchFile("classes.csv", list);
    EXPECT_THAT(Names(), ElementsAre("background", "road", "car", "sky")) << list;
    EXPECT_THAT(Read().coding.mask_value(), ElementsAre(0, 100, 200, 250)) << list;
  }
  for (const char* list : {"name\nbackground\nroad\ncar", "car,2\nroad,1", "road\ncar"}) {
    ScratchFile("classes.csv", list);
    EXPECT_THAT(Names(), ElementsAre("background", "road", "car")) << list;
  }
  ScratchFile("classes.csv", "100 road\n250 sky");
  EXPECT_THAT(Read, FailsWith("masks/0.png", "the value 200"));
}

TEST_F(SegmentationSet, GivesNamesToThePalettesColours) {
  Write(Stripes({0}));
  for (int i = 0; i < kPairs; ++i) {
    WriteWithPalette(fmt::format("masks/{}.png", i), {0, 1, 2},
                     {MaskColour(0, 0, 0), MaskColour(255, 0, 0), MaskColour(0, 255, 0)});
  }
  ScratchFile("class_dict.csv", "name,r,g,b\ngrass,0,255,0\nnight,0,0,0\nfire,255,0,0\n");
  EXPECT_THAT(Names(), ElementsAre("grass", "night", "fire"));
  EXPECT_THAT(Read().coding.mask_value(), ElementsAre(0xFF00FF00, 0xFF000000, 0xFFFF0000));
}

TEST_F(SegmentationSet, GoesByColourWhereAnIndexHasTwoColours) {
  Write(Stripes({0}));
  for (int i = 0; i < kPairs; ++i) {
    WriteWithPalette(fmt::format("masks/{}.png", i), {0, 1},
                     {MaskColour(0, 0, 0), i < 2 ? MaskColour(255, 0, 0) : MaskColour(0, 255, 0)});
  }
  EXPECT_THAT(Names(), ElementsAre("#000000", "#00ff00", "#ff0000"));
}

TEST_F(SegmentationSet, IsNotAFolderOfClasses) {
  Write(Stripes({0}), "images/mask/{}.png", "images/no_mask/{}.png");
  Write(Stripes({0}), "with_mask/{}.png", "without_mask/{}.png");
  EXPECT_FALSE(FindLayout(ScratchPath()));
}

TEST_F(SegmentationSet, KeepsClassNumbersAndIgnores255) {
  Write(Stripes({0, 1, 3, 255}));
  ScratchFile("masks/._0.png", "litter");
  EXPECT_EQ(Coding(), "ignore_value: 255");
  EXPECT_THAT(Names(), ElementsAre("class 0", "class 1", "class 2", "class 3"));
  for (const char* list : {"\xEF\xBB\xBF"
                           "background\r\nred car\r\nbus\r\nvan\r\n\r\n",
                           "red car\nbus\nvan", "id,name\n3,van\n1,red car\n2,bus\n255,void",
                           "__ignore__\nbackground\nred car\nbus\nvan\nvoid"}) {
    ScratchFile("classes.txt", list);
    EXPECT_THAT(Names(), ElementsAre("background", "red car", "bus", "van")) << list;
  }
}

TEST_F(SegmentationSet, TakesBlackAndWhiteHoweverItIsSaved) {
  const auto disc = [](double softness) {
    return Drawn([=](int y, int x) {
      return std::clamp(128 + (15.03 - std::hypot(y - 24, x - 24)) / softness, 0.0, 255.0);
    });
  };
  const Image line = Drawn([](int y, int x) { return y == x ? 255 : 0; });
  for (const auto& [mask, name] : {std::pair(disc(1e-6), "masks/{}.png"),
                                   {disc(0.01), "masks/{}.png"},
                                   {disc(1e-6), "masks/{}.jpg"},
                                   {line, "masks/{}.png"},
                                   {line, "masks/{}.jpg"},
                                   {Stripes({0, 0xFFFFFF}, 3), "masks/{}.jpg"}}) {
    Clear();
    Write(mask, name);
    EXPECT_EQ(Coding(), "mask_value: 0 mask_value: 255") << name;
    EXPECT_THAT(Names(), ElementsAre("background", "foreground"));
  }
}

TEST_F(SegmentationSet, NumbersLevelsAndColoursInOrder) {
  Write(Stripes({255, 0, 128}));
  EXPECT_THAT(Read().coding.mask_value(), ElementsAre(0, 128, 255));
  Write(Stripes({0xFFFFFF, 0x0000FF, 0}, 3));
  EXPECT_THAT(Names(), ElementsAre("#000000", "#0000ff", "#ffffff"));
  ScratchFile("class_dict.csv", "name,r,g,b\nsnow,255,255,255\nnight,0,0,0\nsea,0,0,255\n");
  EXPECT_THAT(Names(), ElementsAre("snow", "night", "sea"));
  EXPECT_THAT(Read().coding.mask_value(), ElementsAre(0xFFFFFFFF, 0xFF000000, 0xFF0000FF));
  for (const char* table : {
           "name,b,g,r\nsnow,255,255,255\nnight,0,0,0\nsea,255,0,0\n",
           "sep=;\nRed;Green;Blue;Class;note\n255;255;255;snow;\n0;0;0;night;rare\n0;0;255;sea;\n",
           "My classes\nid,name, r, g, b\n2,sea, 0, 0, 255\n0,snow,255,255,255\n1,night,0,0,0\n",
           "snow #ffffff\nnight #000000\nsea #0000FF\n",
       }) {
    ScratchFile("class_dict.csv", table);
    EXPECT_THAT(Names(), ElementsAre("snow", "night", "sea")) << table;
    EXPECT_THAT(Read().coding.mask_value(), ElementsAre(0xFFFFFFFF, 0xFF000000, 0xFF0000FF));
  }
  ScratchFile("class_dict.csv", "name,r,g,b\nsnow,255,255,255\nnight,0,,0\nsea,0,0,255\n");
  EXPECT_THAT(Read, FailsWith("class_dict.csv:3", "from 0 to 255"));
}

TEST_F(SegmentationSet, GoesByColourWherePalettesDiffer) {
  Write(Stripes({0, 1}));
  Mask mask = ReadMask(ScratchPath("masks/0.png"));
  mask.palette = {MaskColour(0, 0, 0), MaskColour(255, 0, 0)};
  for (int i = 0; i < kPairs; ++i) {
    ScratchFile(fmt::format("masks/{}.png", i), EncodeMask(mask));
  }
  EXPECT_THAT(Coding(), IsEmpty());
  std::swap(mask.palette[0], mask.palette[1]);
  ScratchFile("masks/0.png", EncodeMask(mask));
  EXPECT_THAT(Read().coding.mask_value(), ElementsAre(0xFF000000, 0xFFFF0000));
}

TEST_F(SegmentationSet, TrainsOnARareClass) {
  for (int rare = 0; rare < kPairs; ++rare) {
    Write(Stripes({0, 1}));
    const std::string mask = ScratchImage(fmt::format("masks/{}.png", rare), Stripes({0, 1, 2}));
    EXPECT_THAT(Read().data.lists.at(kTrainingList), HasSubstr(mask));
  }
}

TEST_F(SegmentationSet, NamesTheFileThatIsWrong) {
  Write(Stripes({0, 1}));
  std::filesystem::remove(ScratchPath("masks/2.png"));
  EXPECT_THAT(Read, FailsWith("images/2.jpg", "has no mask", "masks/2.png"));
  ScratchImage("masks/2.png", Image(8, 9, 1));
  EXPECT_THAT(Read, FailsWith("masks/2.png", "8 x 9", "48 x 48"));
  ScratchImage("masks/2.png", Stripes({0, 1, 7}));
  EXPECT_THAT(Read, FailsWith("masks/2.png", "unknown class 7"));
  ScratchImage("masks/2.png", Stripes({0, 255}));
  EXPECT_THAT(Read, FailsWith("masks/2.png", "with 255", "with 1"));
  ScratchImage("masks/2.png", Stripes({0, 2}));
  ScratchFile("classes.txt", "sky\nroad\n");
  EXPECT_THAT(Read, FailsWith("masks/2.png", "unknown class 2", "classes.txt"));
  ScratchImage("masks/2.bmp", Stripes({0, 1}));
  EXPECT_THAT(Read, FailsWith("images/2.jpg", "2.bmp", "2.png"));

  Clear();
  Write(Stripes({0, 255}));
  ScratchImage("masks/2.png", Stripes({0, 128, 255}));
  EXPECT_THAT(Read, FailsWith("masks/2.png", "the value 128"));
  Write(Stripes({0, 255}));
  ScratchFile("classes.txt", "sky\nroad\ncar\n");
  EXPECT_THAT(Read, FailsWith("classes.txt", "a class is empty"));
  Write(Stripes({0}));
  EXPECT_THAT(Read, FailsWith("masks/0.png", "only one class"));

  Clear();
  Write(Stripes({0, 1}), "train/masks/{}.png", "train/images/{}.png");
  Write(Stripes({0, 2}), "val/masks/{}.png", "val/images/{}.png");
  EXPECT_THAT(Read, FailsWith("val/masks/0.png", "\"class 2\", an unknown class"));
}

}  // namespace
}  // namespace caffe::segmentation
