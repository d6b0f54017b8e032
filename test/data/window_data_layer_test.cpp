#include <set>

#include "io/text/window_file.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// Over one gray image of 8 x 8, whose pixel (x, y) is 1 + 10 y + x.
std::unique_ptr<Net<float>> WindowNet(const std::vector<std::string>& windows,
                                      const std::string& options, const std::string& transform) {
  Image image(8, 8, 1);
  for (int i = 0; i < 64; ++i) {
    image.pixels[i] = 1 + 10 * (i / 8) + i % 8;
  }
  WriteImage(ScratchPath("an image.png"), image);
  ScratchFile("windows.txt", fmt::format("# 0\nan image.png\n1\n8\n8\n{}\n{}\n", windows.size(),
                                         fmt::join(windows, "\n")));
  return DataNet(
      "WindowData",
      fmt::format("window_data_param {{ source: 'windows.txt' {} }} transform_param {{ {} }}",
                  options, transform));
}

TEST(WindowDataLayer, ABatchHasBackgroundsAndThenForegrounds) {
  const auto net = WindowNet({"3 0.9 1 2 2 3", "4 0.4 0 0 7 7", "5 0.1 6 0 7 1"},
                             "batch_size: 3 fg_fraction: 0.5 bg_threshold: 0.3 scale: 2 "
                             "cache_images: true",
                             "crop_size: 2 mean_value: 1");
  EXPECT_THAT(NextBatches(*net, "label", 2), ElementsAre(0, 0, 3, 0, 0, 3));
  EXPECT_THAT(ValuesIn(net->blob("data")),
              ElementsAre(12, 14, 32, 34, 12, 14, 32, 34, 42, 44, 62, 64));
}

// A context of 1 in a crop of 5 widens 0..1 to -1..3, of which column and row -1 are outside.
TEST(WindowDataLayer, ContextOutsideTheImageIsZeroOnTheMirroredSideToo) {
  const Values plain = {0,  0,  0, 0,  0,  0,  -1, 0, 1,  2,  0,  9, 10,
                        11, 12, 0, 19, 20, 21, 22, 0, 29, 30, 31, 32};
  Values mirrored = plain;
  for (auto row = mirrored.begin(); row != mirrored.end(); row += 5) {
    std::reverse(row, row + 5);
  }
  Caffe::set_random_seed(1);
  const auto net = WindowNet({"1 1 0 0 1 1"}, "batch_size: 1 fg_fraction: 1 context_pad: 1",
                             "crop_size: 5 mirror: true mean_value: 2");
  std::set<Values> seen;
  for (int i = 0; i < 16; ++i) {
    seen.insert(NextBatches(*net, "data"));
  }
  EXPECT_EQ(seen, (std::set<Values>{plain, mirrored}));
}

TEST(WindowDataLayer, SquareModeWidensTheShorterSide) {
  const auto net = WindowNet({"1 1 2 3 5 4"}, "batch_size: 1 fg_fraction: 1 crop_mode: 'square'",
                             "crop_size: 5");
  const Values crop = NextBatches(*net, "data");
  EXPECT_EQ(crop.front(), 23);
  EXPECT_EQ(crop.back(), 67);
}

TEST(WindowDataLayer, WrongFilesAndOptionsFailWhenTheNetIsBuilt) {
  const std::string cases[][4] = {
      {"1 1 0 0 1 1", "fg_fraction: 1", "", "needs a crop_size"},
      {"1 1 0 0 1 1", "context_pad: 1", "crop_size: 2", "leaves nothing"},
      {"1 1 0 0 1 1", "crop_mode: 'sqare'", "crop_size: 2", "crop_mode is \"sqare\""},
      {"1 1 0 0 1 1", "", "crop_size: 2", "no window has an overlap below"},
      {"1 0 0 0 1 1", "", "crop_size: 2", "fg_threshold"},
      {"0 1 0 0 1 1", "", "crop_size: 2", "windows.txt:7: a foreground window has the class 0"},
      {"1 1 0 0 8 1", "fg_fraction: 1", "crop_size: 2", "windows.txt:7: the window from (0, 0)"},
      {"1 1 0 0 x 1", "", "crop_size: 2", "windows.txt:7: expected a window's x2, not \"x\""},
      {"1 1 5 5 2 2", "", "crop_size: 2", "windows.txt:7: the window ends before it starts"},
      {"1 1 0 0 1 1", "", "crop_size: 2 scale: 2", "Put it in the window_data_param"},
      {"1 1 0 0", "", "crop_size: 2", "windows.txt:7: the file ends"},
      {"1 1 0 0 1 1", "", "crop_size: 2 mean_value: [1, 2]", "does not cover"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { WindowNet({row[0]}, "batch_size: 4 " + row[1], row[2]); }, FailsWith(row[3]));
  }
}

TEST(WindowFile, ValuesMayShareLines) {
  const WindowFile file = ReadWindowFile(ScratchFile(
      "windows.txt", "#0 a.jpg 3 8 8 0\r\n# 1\r\nb\\c.jpg 3 8 8\r\n1\r\n2\t0.5 1 2 3 4"));
  EXPECT_THAT(file.images, ElementsAre("a.jpg", "b\\c.jpg"));
  ASSERT_EQ(file.windows.size(), 1);
  EXPECT_EQ(file.windows[0].image, 1);
  EXPECT_EQ(file.windows[0].rows.last, 4);
  EXPECT_EQ(file.windows[0].line, 5);
}

}  // namespace
}  // namespace caffe
