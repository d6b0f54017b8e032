#include "io/image.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <utility>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "base/limits.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

constexpr const char* kKnownImages = "a JPEG, PNG, BMP, PNM, TIFF, WebP, GIF, HEIC or AVIF image";

template <Image (*kDecode)(std::string_view)>
StoredImage DecodeAndConvert(std::string_view bytes, ColorMode mode) {
  return {ConvertColor(kDecode(bytes), mode)};
}

struct ImageSignature {
  size_t offset;
  std::string_view bytes;
  Decoder decode;
};

constexpr std::array<ImageSignature, 8> kImageSignatures = {{
    {0, "\xFF\xD8", DecodeJpeg},
    {0, "\x89P", DecodePng},
    {0, "BM", DecodeAndConvert<DecodeBmp>},
    {0, "II", DecodeTiff},
    {0, "MM", DecodeTiff},
    {0, "GIF8", DecodeGif},
    {4, "ftyp", DecodeHeif},
    {8, "WEBP", DecodeWebp},
}};

StoredImage DecodeAsStored(std::string_view bytes, ColorMode mode) {
  const Decoder decode = FindDecoder(bytes);
  DOPPIO_REQUIRE(decode != nullptr, "this is not {}.", kKnownImages);
  return decode(bytes, mode);
}

Image OrientedFor(ColorMode mode, StoredImage stored) {
  return mode == ColorMode::kUnchanged ? std::move(stored.image)
                                       : ApplyOrientation(std::move(stored));
}

// ITU-R BT.601, in OpenCV's fixed point.
uint8_t Luma(const uint8_t* bgr) {
  return (1868 * bgr[0] + 9617 * bgr[1] + 4899 * bgr[2] + (1 << 13)) >> 14;
}

}  // namespace

Image::Image(int height, int width, int channels)
    : height(height), width(width), channels(channels) {
  const int64_t size = Shape{height, width, channels}.count();
  RequireMemory(size);
  pixels.resize(size);
}

Decoder FindDecoder(std::string_view bytes) {
  for (const auto& [offset, signature, decode] : kImageSignatures) {
    if (bytes.size() > offset && bytes.substr(offset, signature.size()) == signature) {
      return decode;
    }
  }
  const std::string_view magic = bytes.substr(0, 2);
  return "P1" <= magic && magic <= "P6" ? DecodeAndConvert<DecodePnm> : nullptr;
}

StoredImage DecodeImageFile(const std::string& path, std::string_view bytes, ColorMode mode) {
  const Decoder decode = FindDecoder(bytes);
  if (decode == nullptr) {
    FailOnKind(path, KindOf(bytes), kKnownImages);
  }
  return At(path, [&] { return decode(bytes, mode); });
}

Image ReadImage(const std::string& path, ColorMode mode) {
  return OrientedFor(mode, DecodeImageFile(path, ReadFile(path), mode));
}

Image DecodeImage(const std::string& bytes, ColorMode mode) {
  return OrientedFor(mode, DecodeAsStored(bytes, mode));
}

Image DecodeRecord(std::string_view bytes, ColorMode mode) {
  StoredImage stored = DecodeAsStored(bytes, mode);
  return stored.orients_in_records ? OrientedFor(mode, std::move(stored)) : std::move(stored.image);
}

std::string ImageFormatOf(const std::string& name) {
  const std::string format = ExtensionOf("name." + name).erase(0, 1);
  return format == "jpeg" ? "jpg" : format;
}

std::string EncodeImage(const Image& image, const std::string& format) {
  DOPPIO_REQUIRE(image.channels == 1 || image.channels == 3 || image.channels == 4,
                 "an image file holds 1, 3 or 4 channels, not {}.", image.channels);
  const std::string name = ImageFormatOf(format);
  if (name == "bmp") {
    return EncodeBmp(image);
  }
  DOPPIO_REQUIRE(name == "png" || name == "jpg",
                 "cannot write an image as \"{}\". Use png, jpg or bmp.", format);
  return name == "png" ? EncodePng(image) : EncodeJpeg(image);
}

void WriteImage(const std::string& path, const Image& image, IfExists if_exists) {
  const std::string format = std::filesystem::path(path).extension();
  WriteFileAtomically(path, At(path, [&] { return EncodeImage(image, format); }), if_exists);
}

void RequirePlausibleSize(int64_t height, int64_t width, size_t file_size, bool compressed) {
  // A blank 1-bit PNG reaches half of the first.
  const int64_t pixels_in_a_byte = compressed ? 1 << 14 : 8;
  const int64_t most = std::min(kMostPixels, static_cast<int64_t>(file_size) * pixels_in_a_byte);
  DOPPIO_REQUIRE(
      height > 0 && width > 0 && height <= most / width,
      "the image is cut short, damaged or too large: it claims {} x {} pixels in {} bytes.", height,
      width, file_size);
}

void RequirePlausibleScanSize(int64_t height, int64_t width, size_t file_size) {
  constexpr int64_t kPagePixels = int64_t{1} << 26;  // More than A4 at 600 dpi.
  if (height <= 0 || width <= 0 || height > kPagePixels / width) {
    RequirePlausibleSize(height, width, file_size, /*compressed=*/true);
  }
}

Image ConvertColor(Image image, ColorMode mode) {
  const int channels = mode == ColorMode::kGray ? 1 : 3;
  if (mode == ColorMode::kUnchanged || image.channels == channels) {
    return image;
  }
  Image converted(image.height, image.width, channels);
  for (size_t i = 0; i < converted.pixels.size(); ++i) {
    converted.pixels[i] = channels == 1 ? Luma(&image.pixels[3 * i]) : image.pixels[i / 3];
  }
  return converted;
}

uint32_t NumberAt(std::string_view bytes, size_t offset, int size, bool big_endian) {
  DOPPIO_REQUIRE(offset + size <= bytes.size(), "the image is cut short.");
  uint32_t number = 0;
  for (int i = 0; i < size; ++i) {
    number = number << 8 | static_cast<uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return number;
}

}  // namespace caffe
