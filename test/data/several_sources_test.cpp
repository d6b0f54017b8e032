#include <numeric>

#include "test/data/samples.hpp"

namespace caffe {
namespace {

// Six gray images of 6 x 6 in which no value repeats, as two lists and as a database.
class SeveralSourcesTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string list;
    std::vector<Datum> datums(6);
    for (int i = 0; i < 6; ++i) {
      Image image(6, 6, 1);
      std::iota(image.pixels.begin(), image.pixels.end(), 36 * i);
      WriteImage(ScratchPath(fmt::format("{}.png", i)), image);
      ToDatum(image, &datums[i]);
      list += fmt::format("{}.png {}\n", i, i);
    }
    ScratchFile("list.txt", list);
    ScratchFile("copy.txt", list);
    ScratchDatabase("db", datums);
    ScratchDatabase("short_db", {datums.begin() + 1, datums.end()});
    Caffe::set_random_seed(1);
  }

  static std::string List(const std::string& options, const std::string& transform = "",
                          const std::string& source = "list.txt") {
    return fmt::format(
        "type: 'ImageData' transform_param {{ {} }} "
        "image_data_param {{ source: '{}' batch_size: 4 is_color: false {} }}",
        transform, source, options);
  }

  static std::string Database(const std::string& options, const std::string& transform = "") {
    return fmt::format(
        "type: 'Data' transform_param {{ {} }} data_param {{ source: 'db' batch_size: 4 {} }}",
        transform, options);
  }

  // The two layers have the tops "a" and "b".
  static std::unique_ptr<Net<float>> NetOf(const std::string& a, const std::string& b,
                                           const std::string& rest = Regression()) {
    const std::string text = fmt::format(
        "layer {{ name: 'a' top: 'a' {} }} layer {{ name: 'b' top: 'b' {} }} {}", a, b, rest);
    return std::make_unique<Net<float>>(ScratchFile("net.prototxt", text), TRAIN);
  }

  static std::string Scores(int channels) {
    return fmt::format(
        "layer {{ name: 'scores' type: 'Convolution' bottom: 'a' top: 'scores' "
        "convolution_param {{ num_output: {} kernel_size: 1 }} }}",
        channels);
  }

  static std::string Regression() {
    return Scores(1) + "layer { type: 'EuclideanLoss' bottom: 'b' bottom: 'scores' top: 'loss' }";
  }

  static bool LinesUp(const std::unique_ptr<Net<float>>& net) {
    bool same = true;
    for (int i = 0; i < 4; ++i) {
      const Values batch = NextBatches(*net, "a");
      same = same && batch == ValuesIn(net->blob("b"));
    }
    return same;
  }
};

TEST_F(SeveralSourcesTest, ImagesAndTheirMasksLineUp) {
  const std::string crop = "crop_size: 3 mirror: true";
  const std::pair<std::string, std::string> pairs[] = {
      {List("shuffle: true rand_skip: 5", crop), List("shuffle: true rand_skip: 5", crop)},
      {Database("shuffle: true", crop), Database("shuffle: true", crop)},
      {List("", crop), Database("", crop)},
      {List("", crop + " random_resized_crop {}"), List("", crop + " random_resized_crop {}")},
  };
  for (const auto& [images, masks] : pairs) {
    EXPECT_TRUE(LinesUp(NetOf(images, masks))) << masks;
  }
}

TEST_F(SeveralSourcesTest, TheOptionThatKeepsThemApartIsNamed) {
  ScratchFile("short.txt", "0.png\n1.png\n2.png\n3.png\n4.png\n");
  const std::string cases[][3] = {
      {List("", "mirror: true"), List(""), "but mirror would"},
      {List("", "crop_size: 3"), List("new_height: 3 new_width: 3"), "but crop_size would"},
      {List("", "crop_size: 3 random_resized_crop {}"), List("", "crop_size: 3"), "random_resized"},
      {List("shuffle: true"), List(""), "but shuffle would"},
      {List("shuffle: true"), Database("shuffle: true"), "but shuffle would"},
      {List("rand_skip: 3"), Database(""), "but rand_skip would"},
      {List(""), List("skip_unreadable: true"), "but skip_unreadable would"},
      {List("validation_share: 0.5"), List("validation_share: 0.5"), "but validation_share would"},
      {List(""), List("", "", "short.txt"), "the 6 items of layer \"a\", but has 5"},
      {Database(""), "type: 'Data' data_param { source: 'short_db' batch_size: 4 }", "but has 5"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { NetOf(row[0], row[1]); }, FailsWith("layer \"b\"", row[2]));
  }
  const std::string resized = List("", "resize_shorter: 4");
  const std::string loss = "layer { type: 'SoftmaxWithLoss' bottom: 'scores' bottom: 'b' }";
  EXPECT_THAT([&] { NetOf(resized, resized, Scores(3) + loss); }, FailsWith("would blend"));
  const std::string halved = List("new_height: 3 new_width: 3");
  EXPECT_THAT([&] { NetOf(halved, halved, Scores(3) + loss); }, FailsWith("new_width would blend"));
  const std::string as_stored = List("new_height: 6 new_width: 6");
  EXPECT_NO_THROW(NetOf(as_stored, as_stored, Scores(3) + loss));
}

TEST_F(SeveralSourcesTest, ClassNumbersInSixteenBitsAreRefused) {
  // A gray PNG of 6 x 6, whose rows are 0 0 1 1 2 2.
  constexpr char kMask[] =
      "\x89\x50\x4E\x47\x0D\x0A\x1A\x0A\x00\x00\x00\x0D\x49\x48\x44\x52\x00\x00\x00\x06\x00\x00"
      "\x00\x06\x10\x00\x00\x00\x00\x95\x37\x6C\xD7\x00\x00\x00\x12\x49\x44\x41\x54\x78\xDA\x63"
      "\x60\x00\x01\x46\x20\x64\x02\x42\x4A\x39\x00\x05\x58\x00\x25\x47\xFD\x5C\xA6\x00\x00\x00"
      "\x00\x49\x45\x4E\x44\xAE\x42\x60\x82";
  ScratchFile("mask.png", std::string(kMask, sizeof(kMask) - 1));
  ScratchFile("masks.txt", "mask.png\n");
  EXPECT_THAT([] { NetOf(List(""), List("", "", "masks.txt")); },
              FailsWith("layer \"b\"", "masks have 16 bits"));
}

TEST_F(SeveralSourcesTest, TargetsThatAreNoMaskNeedNoCrop) {
  const std::string rest =
      "layer { type: 'InnerProduct' bottom: 'a' top: 'y' inner_product_param { num_output: 36 } }"
      "layer { type: 'EuclideanLoss' bottom: 'y' bottom: 'b' }";
  EXPECT_NO_THROW(NetOf(List("", "crop_size: 3 mirror: true"), Database(""), rest));
  EXPECT_THAT([&] { NetOf(List("", "mirror: true"), Database(""), rest); },
              FailsWith("but mirror would"));
}

TEST_F(SeveralSourcesTest, PartsOfOneInputLineUpButSeparateExamplesDoNot) {
  const std::string sum =
      "layer { type: 'Eltwise' bottom: 'a' bottom: 'b' top: 'sum' }"
      "layer { type: 'Reduction' bottom: 'sum' top: 'loss' loss_weight: 1 }";
  const std::string shuffled = List("shuffle: true");
  const std::string copy = List("shuffle: true", "", "copy.txt");
  EXPECT_TRUE(LinesUp(NetOf(shuffled, copy, sum)));
  EXPECT_FALSE(LinesUp(NetOf(shuffled, shuffled, sum)));
  EXPECT_FALSE(LinesUp(NetOf(shuffled, copy, "")));
  for (const int axis : {0, 1}) {
    const std::string joined = fmt::format(
        "layer {{ type: 'Concat' bottom: 'a' bottom: 'b' top: 'c' concat_param {{ axis: {} }} }}"
        "layer {{ type: 'Eltwise' bottom: 'c' bottom: 'c' top: 'sum' }}"
        "layer {{ type: 'Reduction' bottom: 'sum' top: 'loss' loss_weight: 1 }}",
        axis);
    EXPECT_EQ(LinesUp(NetOf(shuffled, copy, joined)), axis == 1);
  }
  EXPECT_FALSE(
      LinesUp(NetOf("top: 'i' " + shuffled, "top: 'j' " + copy,
                    "layer { type: 'Eltwise' bottom: 'i' bottom: 'j' top: 'k' }"
                    "layer { type: 'Flatten' bottom: 'a' top: 'x' }"
                    "layer { type: 'Reduction' bottom: 'x' top: 'y' reduction_param { axis: 1 } }"
                    "layer { type: 'EuclideanLoss' bottom: 'y' bottom: 'k' }")));
}

TEST_F(SeveralSourcesTest, ADatabaseNeedsLabelsOnlyWhereTheyAreJudged) {
  const std::string data = "top: 'label' " + Database("");
  const std::string loss =
      "layer { type: 'Flatten' bottom: 'a' top: 'x' }"
      "layer { type: 'SoftmaxWithLoss' bottom: 'x' bottom: 'label' top: 'loss' }";
  EXPECT_NO_THROW(NetOf(data, List(""), Regression()));
  EXPECT_THAT([&] { NetOf(data, List(""), loss); }, FailsWith("labels of db, which has none"));
  std::vector<Datum> datums = CountingDatums(2);
  datums[0].clear_label();
  ScratchDatabase("some", datums);
  EXPECT_NO_THROW(NetOf("top: 'label' type: 'Data' data_param { source: 'some' batch_size: 4 }",
                        List(""), loss));
}

TEST_F(SeveralSourcesTest, AListNeedsLabelsOnlyWhereTheyAreJudged) {
  ScratchFile("names.txt", "0.png\n1.png\n");
  const std::string names = "top: 'label' " + List("", "", "names.txt");
  EXPECT_NO_THROW(
      NetOf(names, List(""), Regression() + "layer { type: 'Silence' bottom: 'label' }"));
  for (const char* judge : {"SoftmaxWithLoss", "Accuracy"}) {
    const std::string rest = fmt::format(
        "layer {{ type: 'Flatten' bottom: 'a' top: 'x' }}"
        "layer {{ type: 'Power' bottom: 'label' top: 'y' }}"
        "layer {{ type: '{}' bottom: 'x' bottom: 'y' top: 'z' }}",
        judge);
    EXPECT_THAT([&] { NetOf(names, List(""), rest); }, FailsWith(judge, "labels of names.txt"));
  }
}

}  // namespace
}  // namespace caffe
