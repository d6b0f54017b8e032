#include "base/threads.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

std::unique_ptr<Net<float>> ListNet(const std::string& list, const std::string& options,
                                    const std::string& transform = "") {
  ScratchFile("list.txt", list);
  return DataNet("ImageData",
                 fmt::format("image_data_param {{ source: 'list.txt' root_folder: {} {} }} "
                             "transform_param {{ {} }}",
                             QuotedReference("images"), options, transform),
                 TRAIN);
}

TEST(ImageDataLayer, TheSeedFixesEveryBatchOnAnyNumberOfThreads) {
  const auto run = [](int seed, int threads) {
    const int before = ThreadCount();
    SetThreadCount(threads);
    Caffe::set_random_seed(seed);
    const auto net = ListNet(ReadFile(kReferenceData + "images.txt") + "missing.png 1\n",
                             "batch_size: 5 shuffle: true rand_skip: 4 skip_unreadable: true",
                             "crop_size: 5 mirror: true");
    SetThreadCount(before);
    return NextBatches(*net, "data", 6);
  };
  const Values alone = run(1, 1);
  EXPECT_EQ(run(1, 2), alone);
  EXPECT_EQ(run(1, 5), alone);
  EXPECT_NE(run(2, 1), alone);
}

TEST(ImageDataLayer, RandSkipMovesTheStart) {
  Values starts;
  for (int seed = 0; seed < 20; ++seed) {
    Caffe::set_random_seed(seed);
    const Values labels =
        NextBatches(*ListNet("0.png 0\n0.png 1\n0.png 2\n", "batch_size: 2 rand_skip: 2"), "label");
    EXPECT_EQ(labels[1], labels[0] + 1);
    starts.push_back(labels[0]);
  }
  EXPECT_EQ(Sorted(starts).front(), 0);
  EXPECT_EQ(Sorted(starts).back(), 1);
}

TEST(ImageDataLayer, ReadsGrayResizedAndSeveralLabels) {
  const auto net = ListNet("0.png 0.5 -1\n1.jpg 2 3.25\n",
                           "batch_size: 2 is_color: false new_height: 3 new_width: 4");
  EXPECT_EQ(net->blob("data").dims(), (Shape{2, 1, 3, 4}));
  EXPECT_EQ(net->blob("label").dims(), (Shape{2, 2}));
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(0.5, -1, 2, 3.25));
}

TEST(ImageDataLayer, FindsImagesBesideTheList) {
  std::filesystem::create_directory(ScratchPath("set"));
  WriteImage(ScratchPath("set/my cat.png"), Image(2, 3, 3));
  ScratchFile("set/list.txt", "my cat.png 4\r\n");
  const auto net = DataNet("ImageData", "image_data_param { source: 'set/list.txt' }");
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(4));
}

TEST(ImageDataLayer, AnUnreadableImageIsNamedOrSkipped) {
  const std::string list = "0.png 0\n1.jpg 1\n2.png 2\nmissing.png 3\n../parts.txt 4\n3.jpg 5\n";
  const auto strict = ListNet(list, "batch_size: 2");
  strict->Forward();
  EXPECT_THAT([&] { strict->Forward(); }, FailsWith("list.txt:4", "missing.png"));
  EXPECT_THAT([&] { strict->Forward(); }, FailsWith("list.txt:5", "parts.txt"));

  const auto lenient = ListNet("missing.png 9\n" + list, "batch_size: 5 skip_unreadable: true");
  const auto clean = ListNet("0.png 0\n1.jpg 1\n2.png 2\n3.jpg 5\n", "batch_size: 5");
  EXPECT_EQ(NextBatches(*lenient, "data", 2), NextBatches(*clean, "data", 2));
  EXPECT_THAT(NextBatches(*lenient, "label"), ElementsAre(2, 5, 0, 1, 2));
}

TEST(ImageDataLayer, WrongOptionsFailWhenTheNetIsBuilt) {
  EXPECT_THAT([] { ListNet("\n", ""); }, FailsWith("the list is empty"));
  EXPECT_THAT([] { ListNet("0.png 0", "new_height: 4"); }, FailsWith("Give both"));
  EXPECT_THAT([] { ListNet("a.png 0\nb.png 0", "skip_unreadable: true"); },
              FailsWith("list.txt:2", "No other image"));
}

}  // namespace
}  // namespace caffe
