#include "io/image.hpp"

#include <map>

#include "io/arrays/npz.hpp"
#include "io/images/image_file.hpp"
#include "proto/caffe.pb.h"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

Tensor PixelsOf(const Image& image) {
  return Tensor::FromVector({image.height, image.width, image.channels}, image.pixels);
}

Image ImageFrom(const Tensor& pixels) {
  Image image(pixels.size(0), pixels.size(1), pixels.size(2));
  image.pixels = pixels.ToVector<uint8_t>();
  return image;
}

TEST(Image, DecodesExactlyAsOpenCv) {
  const std::map<std::string, ColorMode> modes = {{"gray", ColorMode::kGray},
                                                  {"color", ColorMode::kColor},
                                                  {"unchanged", ColorMode::kUnchanged}};
  const std::map<std::string, Tensor> results = ReadNpz(kSamples + "decoded.npz");
  ASSERT_GT(results.size(), 2 * NamesIn(kSamples + "images").size());
  for (const auto& [key, want] : results) {
    const size_t slash = key.find('/');
    const Image image =
        ReadImage(kSamples + "images" + key.substr(slash), modes.at(key.substr(0, slash)));
    EXPECT_TRUE(Agree(PixelsOf(image), want, 0)) << key;
  }
}

TEST(Image, ResizesExactlyAsOpenCv) {
  const std::map<std::string, Tensor> results = ReadNpz(kSamples + "resized.npz");
  for (const auto& [key, want] : results) {
    const Image source = ImageFrom(results.at("source").Slice(2, 0, want.size(2)));
    EXPECT_TRUE(Agree(PixelsOf(Resize(source, want.size(0), want.size(1))), want, 0)) << key;
  }
  EXPECT_THAT([] { Resize(Image(2, 2, 1), 0, 3); }, FailsWith("2 x 2 to 0 x 3"));
}

TEST(Image, BecomesTheRecordThatCaffeMakes) {
  const Image image = ReadImage(kReferenceData + "images/1.jpg");
  Datum datum;
  ToDatum(image, &datum);
  const Tensor stored =
      Tensor::Borrow(datum.mutable_data()->data(),
                     {1, datum.channels(), datum.height(), datum.width()}, ElementType::kUint8);
  const Tensor batch = ReadNpz(kReferenceData + "image_list.npz").at("batch0.data");
  EXPECT_TRUE(Agree(stored, batch.Slice(0, 1, 1), 0));
  EXPECT_EQ(ImageOf(datum).pixels, image.pixels);
  datum.set_height(1000);
  EXPECT_THAT([&] { ImageOf(datum); }, FailsWith("3 x 1000 x"));
  datum.set_encoded(true);
  datum.set_data(ReadFile(kReferenceData + "images/1.jpg"));
  EXPECT_EQ(ImageOf(datum).pixels, image.pixels);
}

TEST(Image, EncodesPngAndJpeg) {
  for (const char* name : {"l.png", "rgb.png", "rgba.png"}) {
    const Image image = ReadImage(kSamples + "images/" + name, ColorMode::kUnchanged);
    WriteImage(ScratchPath("a.PNG"), image);
    EXPECT_EQ(ReadImage(ScratchPath("a.PNG"), ColorMode::kUnchanged).pixels, image.pixels);
  }
  for (const int channels : {1, 3}) {
    const Tensor flat = Tensor::FromVector<uint8_t>({1, 1, 3}, {200, 100, 30})
                            .Slice(2, 0, channels)
                            .Broadcast({9, 10, channels});
    const Image decoded = DecodeImage(EncodeImage(ImageFrom(flat), "jpg"), ColorMode::kUnchanged);
    EXPECT_TRUE(Agree(PixelsOf(decoded), flat, 0.01));
  }
  EXPECT_THAT([] { EncodeImage(Image(1, 1, 3), "gif"); }, FailsWith("Use png, jpg or bmp"));
}

TEST(Image, EncodesBmp) {
  for (const char* name : {"l.png", "rgb.png"}) {
    const Image image = ReadImage(kSamples + "images/" + name, ColorMode::kUnchanged);
    const Image decoded = DecodeImage(EncodeImage(image, "bmp"), ColorMode::kUnchanged);
    EXPECT_TRUE(Agree(PixelsOf(decoded), PixelsOf(image), 0)) << name;
  }
}

TEST(Image, RefusesAFileThatIsCutShort) {
  for (const char* name :
       {"rgb.jpg", "rgb.png", "rgb.bmp", "runs_8.bmp", "rgb.pnm", "rgb.tif", "rgb.webp", "p.gif"}) {
    const std::string bytes = ReadFile(kSamples + "images/" + name);
    for (size_t size = 0; size < bytes.size() - 8; ++size) {
      EXPECT_THROW(DecodeImage(bytes.substr(0, size)), Error) << name << " cut to " << size;
    }
  }
  EXPECT_THAT([] { ReadImage(ScratchFile("a.jpg", "<html>")); }, FailsWith("a.jpg: ", "HTML page"));
  EXPECT_THAT([] { DecodeImage("P5 30000 30000 255\n"); }, FailsWith("claims 30000 x 30000"));
}

TEST(Image, ReadsAJpegWithAHarmlessFlaw) {
  const std::string bytes = ReadFile(kSamples + "images/rgb.jpg");
  const std::vector<uint8_t> want = DecodeImage(bytes).pixels;
  EXPECT_EQ(DecodeImage(bytes.substr(0, bytes.size() - 2)).pixels, want);
  EXPECT_EQ(DecodeImage(bytes + "trailer").pixels, want);
  EXPECT_EQ(DecodeImage(std::string(bytes).insert(bytes.find("\xFF\xDB"), "stray")).pixels, want);
}

TEST(Image, ReadsHeicAndAvif) {
  for (const char* name : {"corner.heic", "corner.avif"}) {
    const Tensor pixels = PixelsOf(ReadImage(kSamples + name));
    ASSERT_EQ(pixels.shape(), (Shape{64, 96, 3}));
    const Tensor color = Tensor::FromVector<uint8_t>({1, 1, 3}, {30, 100, 200});
    EXPECT_TRUE(Agree(pixels.Slice(0, 0, 24).Slice(1, 0, 24), color.Broadcast({24, 24, 3}), 0.02));
    EXPECT_THAT([&] { DecodeImage(ReadFile(kSamples + name, 100)); }, FailsWith("libheif"));
  }
}

TEST(Image, FindsExifAfterStrayBytes) {
  const std::string bytes = ReadFile(kSamples + "images/turned_6.jpg");
  for (const std::string& stray : {std::string("\xFF"), std::string(2, '\0')}) {
    EXPECT_EQ(DecodeImage(std::string(bytes).insert(bytes.find("\xFF\xE1"), stray)).pixels,
              DecodeImage(bytes).pixels);
  }
}

TEST(Image, ARecordIsTurnedOnlyWhereTheFirstReleaseTurnedIt) {
  const std::string jpeg = ReadFile(kSamples + "images/turned_6.jpg");
  const std::string strayed = std::string(jpeg).insert(jpeg.find("\xFF\xE1"), 2, '\0');
  for (const std::string& bytes : {jpeg, strayed, ReadFile(kSamples + "images/turned_8.webp")}) {
    Datum record;
    record.set_encoded(true);
    record.set_data(bytes);
    const Image stored = DecodeImage(bytes, ColorMode::kUnchanged);
    ASSERT_NE(stored.height, stored.width);
    for (const ColorMode mode : {ColorMode::kColor, ColorMode::kGray}) {
      EXPECT_EQ(DecodeImage(bytes, mode).height, stored.width);
      EXPECT_EQ(ImageOf(record, mode).height, bytes == jpeg ? stored.width : stored.height);
    }
  }
}

TEST(ImageFile, ARecordDecodesUprightAndWithoutLibheif) {
  for (const char* name : {"images/turned_8.png", "images/turned_3.tif", "images/turned_8.webp",
                           "images/p.gif", "corner.avif"}) {
    const ImageFile file(kSamples + name, ColorMode::kColor);
    EXPECT_EQ(file.Encoded("").substr(1, 3), "PNG") << name;
    EXPECT_EQ(DecodeImage(file.Encoded(""), ColorMode::kUnchanged).pixels, file.image().pixels);
  }
  const ImageFile photo(kSamples + "images/turned_6.jpg", ColorMode::kColor);
  EXPECT_EQ(DecodeImage(photo.Encoded("jpeg"), ColorMode::kUnchanged).height, 7);
}

TEST(ImageFile, IsStoredAsItIsIfThatGivesWhatWasAsked) {
  const std::string color = kSamples + "images/rgb.jpg";
  const std::string gray = kSamples + "images/l.jpg";
  EXPECT_EQ(ImageFile(color, ColorMode::kColor).Encoded("JPG"), ReadFile(color));
  EXPECT_EQ(ImageFile(gray, ColorMode::kGray).Encoded(""), ReadFile(gray));
  const std::string grayed = ImageFile(color, ColorMode::kGray).Encoded("");
  EXPECT_EQ(DecodeImage(grayed, ColorMode::kUnchanged).channels, 1);
}

}  // namespace
}  // namespace caffe
