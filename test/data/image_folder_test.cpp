#include <filesystem>

#include "data/validation_split.hpp"
#include "framework/dataset.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// A PNG of one gray, whatever its name says.
void PlainImage(const std::string& path, int gray, int height = 2, int width = 2) {
  Image image(height, width, 1);
  std::fill(image.pixels.begin(), image.pixels.end(), gray);
  std::filesystem::create_directories(std::filesystem::path(ScratchPath(path)).parent_path());
  ScratchFile(path, EncodeImage(image, "png"));
}

// Each image is one value.
std::unique_ptr<Net<float>> FolderNet(const std::string& options, Phase phase = TEST) {
  return DataNet("ImageData",
                 fmt::format("image_data_param {{ source: 'pets' is_color: false {} }} "
                             "transform_param {{ resize_shorter: 1 crop_size: 1 }}",
                             options),
                 phase);
}

Values OneEpoch(const std::string& options, Phase phase) {
  const auto net = FolderNet(options, phase);
  auto& dataset = dynamic_cast<ReadsDataset&>(*net->layers()[0]);
  return NextBatches(*net, "data", static_cast<int>(dataset.CountRecords()));
}

TEST(ImageFolder, SubFoldersAreClassesAndOnlyTheirImagesAreRead) {
  PlainImage("pets/dog/b.JPEG", 5, 9, 4);
  PlainImage("pets/dog/a/deep/x.png", 4, 3, 7);
  PlainImage("pets/Zebra/1.png", 1);
  PlainImage("pets/cat 2/é.Png", 2);
  PlainImage("elsewhere/y.png", 3);
  for (const char* ignored : {"loose.png", "dog/._b.JPEG", "dog/.cache/c.png", "dog/notes.txt",
                              ".git/x.png", "__MACOSX/dog/b.png", "cow/readme.md"}) {
    PlainImage(std::string("pets/") + ignored, 99);
  }
  std::filesystem::create_directory_symlink("../../elsewhere", ScratchPath("pets/cat 2/ü"));
  std::filesystem::create_directory_symlink("..", ScratchPath("pets/dog/a/circle"));
  std::filesystem::create_directory_symlink("..", ScratchPath("pets/dog/up"));
  const auto net = FolderNet("batch_size: 6");
  EXPECT_THAT(net->class_names(), ElementsAre("Zebra", "cat 2", "cow", "dog"));
  EXPECT_THAT(NextBatches(*net, "data"), ElementsAre(1, 2, 3, 4, 5, 1));
  EXPECT_THAT(ValuesIn(net->blob("label")), ElementsAre(0, 1, 1, 3, 3, 0));
}

TEST(ImageFolder, TheSplitTakesAShareOfEachClassByItsOwnSeed) {
  for (int i = 0; i < 20; ++i) {
    PlainImage(fmt::format("pets/many/{}.png", i), i);
  }
  PlainImage("pets/pair/a.png", 100);
  PlainImage("pets/pair/b.png", 101);
  PlainImage("pets/single/a.png", 200);
  Caffe::set_random_seed(1);
  const Values held_out = OneEpoch("validation_share: 0.2", TEST);
  Caffe::set_random_seed(2);
  Values trained = OneEpoch("validation_share: 0.2", TRAIN);
  using testing::Lt;
  EXPECT_THAT(held_out, ElementsAre(Lt(20), Lt(20), Lt(20), Lt(20), testing::AnyOf(100, 101)));
  EXPECT_NE(trained, Sorted(trained));
  trained.insert(trained.end(), held_out.begin(), held_out.end());
  EXPECT_EQ(Sorted(trained), Sorted(OneEpoch("", TEST)));
  EXPECT_NE(OneEpoch("validation_share: 0.2 split_seed: 1", TEST), held_out);
}

TEST(ValidationShare, DoesNotDependOnTheKindOfSlash) {
  const auto held_out = [](const std::string& folder) {
    std::vector<ListedImage> images;
    for (int line = 1; line <= 40; ++line) {
      images.push_back({folder + std::to_string(line), {0}, line});
    }
    ImageDataParameter param;
    param.set_validation_share(0.5);
    std::vector<int> lines;
    for (const ListedImage& image : ImagesOfPhase(images, param, TEST)) {
      lines.push_back(image.line);
    }
    return lines;
  };
  EXPECT_EQ(held_out("cats\\"), held_out("cats/"));
}

TEST(ImageFolder, SplitsAreReadByPhaseWithOneSetOfLabels) {
  PlainImage("pets/Train/cat/a.png", 1);
  PlainImage("pets/Train/dog/a.png", 2);
  PlainImage("pets/Train/dog/b.png", 2);
  EXPECT_THAT([] { FolderNet(""); }, FailsWith("none is val/ or test/"));
  EXPECT_THAT(OneEpoch("validation_share: 0.5", TEST), ElementsAre(2));
  PlainImage("pets/test/unknown/a.png", 9);
  EXPECT_THAT([] { FolderNet(""); }, FailsWith("no class in common"));
  PlainImage("pets/valid/dog/a.png", 3);
  PlainImage("pets/previews/a.png", 9);
  EXPECT_THAT(Sorted(OneEpoch("", TRAIN)), ElementsAre(1, 2, 2));
  const auto net = FolderNet("batch_size: 2");
  EXPECT_THAT(net->class_names(), ElementsAre("cat", "dog"));
  EXPECT_THAT(NextBatches(*net, "data"), ElementsAre(3, 3));
  EXPECT_THAT(ValuesIn(net->blob("label")), ElementsAre(1, 1));
}

TEST(ImageFolder, SplitsMayHaveOtherWordsInTheirNames) {
  PlainImage("pets/seg_train/cat/a.png", 1);
  PlainImage("pets/Testing Data/dog/a.png", 2);
  EXPECT_THAT(FolderNet("")->class_names(), ElementsAre("Testing Data", "seg_train"));
  PlainImage("pets/seg_train/dog/a.png", 3);
  PlainImage("pets/Testing Data/cat/a.png", 4);
  EXPECT_THAT(FolderNet("")->class_names(), ElementsAre("cat", "dog"));
  EXPECT_THAT(Sorted(OneEpoch("", TRAIN)), ElementsAre(1, 3));
}

TEST(ImageFolder, AClassMayBeNamedTrain) {
  PlainImage("pets/train/a.png", 1);
  PlainImage("pets/val/a.png", 2);
  EXPECT_THAT([] { FolderNet(""); }, FailsWith("pets/val: the folder has no sub-folders"));
  PlainImage("pets/bus/a.png", 3);
  EXPECT_THAT(FolderNet("")->class_names(), ElementsAre("bus", "train", "val"));
}

TEST(ImageFolder, AnImageThatCannotBeDecodedIsNotLeftOut) {
  PlainImage("pets/cat/a.png", 1);
  ScratchFile("pets/cat/b.jxl", "\xFF\x0A");
  EXPECT_THAT([] { OneEpoch("", TEST); }, FailsWith("b.jxl: this is not a JPEG"));
}

TEST(ImageFolder, SaysWhatIsWrong) {
  PlainImage("pets/a.png", 1);
  EXPECT_THAT([] { FolderNet(""); }, FailsWith("no sub-folders", "pets/cats/"));
  PlainImage("pets/cat/a.txt", 1);
  EXPECT_THAT([] { FolderNet(""); }, FailsWith("none of its sub-folders has an image"));
  PlainImage("pets/cat/a.png", 1);
  EXPECT_THAT([] { FolderNet("validation_share: 0.5"); }, FailsWith("holds none out"));
  EXPECT_THAT([] { FolderNet("validation_share: 20"); }, FailsWith("validation_share is 20"));
  EXPECT_THAT([] { FolderNet("root_folder: 'x'"); }, FailsWith("root_folder is for lists"));
  ScratchFile("pets/cat/b.jpg", "");
  EXPECT_THAT([] { OneEpoch("", TEST); }, FailsWith("pets/cat/b.jpg: this is not a JPEG"));
  EXPECT_THAT(OneEpoch("skip_unreadable: true", TEST), ElementsAre(1, 1));
}

}  // namespace
}  // namespace caffe
