#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <turbojpeg.h>

#include "base/check.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

using TurboJpeg = std::unique_ptr<void, decltype(&tjDestroy)>;

constexpr int kJpegQuality = 95;  // OpenCV's.
constexpr std::string_view kEndOfImage = "\xFF\xD9";

// Flaws that cameras and editors leave, and that cost no pixel.
bool IsHarmless(std::string_view warning) {
  constexpr std::array kHarmless = {"extraneous bytes", "JFIF revision", "Adobe color transform",
                                    "Invalid SOS parameters", "Inconsistent progression"};
  return std::any_of(kHarmless.begin(), kHarmless.end(), [&](const char* words) {
    return warning.find(words) != std::string_view::npos;
  });
}

// Only the first warning is reported, so in a file that may be cut short none is harmless.
void CheckDecoding(const TurboJpeg& codec, int status, bool has_end) {
  if (status != 0) {
    const std::string_view cause = tjGetErrorStr2(codec.get());
    DOPPIO_REQUIRE(has_end && IsHarmless(cause), "the JPEG image is cut short or damaged: {}.",
                   cause);
  }
}

struct JpegOutline {
  std::string_view exif;
  bool has_stray_bytes_before_exif;
  bool has_end;
};

// Walks the segments before the pixels: each is 0xFF, a marker, and a length. Like the decoder, it
// passes over other bytes between them.
JpegOutline OutlineOf(std::string_view bytes) {
  constexpr uint32_t kExifMarker = 0xFFE1;
  constexpr uint32_t kPixelsMarker = 0xFFDA;
  const auto word_at = [&](size_t at) { return NumberAt(bytes, at, 2, /*big_endian=*/true); };
  std::string_view exif;
  bool has_stray_bytes_before_exif = false;
  size_t at = 2;
  while (at + 4 <= bytes.size() && word_at(at) != kPixelsMarker) {
    const uint32_t marker = word_at(at);
    if (marker < 0xFFC0 || marker == 0xFFFF || (marker >= 0xFFD0 && marker <= 0xFFD9)) {
      has_stray_bytes_before_exif |= exif.empty();
      ++at;  // No marker, or one with no length.
      continue;
    }
    const std::string_view segment = bytes.substr(at + 4, word_at(at + 2) - 2);
    if (marker == kExifMarker && exif.empty() && segment.rfind(kExifSignature, 0) == 0) {
      exif = segment;
    }
    at += 2 + word_at(at + 2);
  }
  const size_t end = bytes.rfind(kEndOfImage);
  return {exif, has_stray_bytes_before_exif, end != std::string_view::npos && end >= at};
}

// JPEG stores the inks inverted: 255 is none.
Image FromCmyk(const Image& inks) {
  Image image(inks.height, inks.width, 3);
  for (size_t i = 0; i < inks.pixels.size() / 4; ++i) {
    const uint8_t* cmyk = &inks.pixels[4 * i];
    for (int c = 0; c < 3; ++c) {
      image.pixels[3 * i + c] = cmyk[3] - ((255 - cmyk[2 - c]) * cmyk[3] >> 8);
    }
  }
  return image;
}

Image DecodeJpegPixels(std::string_view bytes, ColorMode mode, bool has_end) {
  const TurboJpeg codec(tjInitDecompress(), tjDestroy);
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int sampling = 0;
  int space = -1;
  const int status =
      tjDecompressHeader3(codec.get(), data, bytes.size(), &width, &height, &sampling, &space);
  // A rare chroma sampling fails only after the rest is filled in, and decodes all the same.
  CheckDecoding(codec, space < 0 ? status : 0, has_end);
  RequirePlausibleSize(height, width, bytes.size(), /*compressed=*/true);
  const bool inks = space == TJCS_CMYK || space == TJCS_YCCK;
  const bool gray = mode == ColorMode::kUnchanged ? space == TJCS_GRAY : mode == ColorMode::kGray;
  const int format = inks ? TJPF_CMYK : (gray ? TJPF_GRAY : TJPF_BGR);
  Image image(height, width, tjPixelSize[format]);
  CheckDecoding(codec,
                tjDecompress2(codec.get(), data, bytes.size(), image.pixels.data(), width,
                              /*pitch=*/0, height, format, TJFLAG_LIMITSCANS),
                has_end);
  if (inks) {
    return ConvertColor(FromCmyk(image), mode);
  }
  return image;
}

}  // namespace

StoredImage DecodeJpeg(std::string_view bytes, ColorMode mode) {
  const JpegOutline outline = OutlineOf(bytes);
  // A file that lacks only its end marker is whole once it has one.
  const std::string ended = outline.has_end ? "" : std::string(bytes).append(kEndOfImage);
  return {DecodeJpegPixels(outline.has_end ? bytes : ended, mode, outline.has_end),
          OrientationIn(outline.exif), /*orients_in_records=*/!outline.has_stray_bytes_before_exif};
}

std::string EncodeJpeg(const Image& image) {
  const TurboJpeg codec(tjInitCompress(), tjDestroy);
  const bool gray = image.channels == 1;
  const int format = gray ? TJPF_GRAY : (image.channels == 3 ? TJPF_BGR : TJPF_BGRX);
  unsigned char* bytes = nullptr;
  size_t size = 0;
  const int status =
      tjCompress2(codec.get(), image.pixels.data(), image.width, /*pitch=*/0, image.height, format,
                  &bytes, &size, gray ? TJSAMP_GRAY : TJSAMP_420, kJpegQuality, TJFLAG_ACCURATEDCT);
  const std::unique_ptr<unsigned char, decltype(&tjFree)> owner(bytes, tjFree);
  DOPPIO_REQUIRE(status == 0, "cannot make a JPEG image: {}.", tjGetErrorStr2(codec.get()));
  return {bytes, bytes + size};
}

}  // namespace caffe
