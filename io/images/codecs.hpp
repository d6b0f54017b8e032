// The image decoders and encoders, and their shared code.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/image.hpp"

namespace caffe {

// The pixels as stored in a file, before any rotation.
struct StoredImage {
  bool needs_reorienting() const { return orientation >= 2 && orientation <= 8; }

  Image image;
  int orientation = 1;  // As EXIF and TIFF number them.
  // Version 0.1.0 missed the orientation in a WebP file, and after stray bytes in a JPEG. Nets were
  // trained on such records unrotated, so this is false for them and they still decode that way.
  bool orients_in_records = true;
  int sample_bits = 8;  // In a PNG or a TIFF file. `image` has at most the upper 8.
};

using Palette = std::vector<std::array<uint8_t, 3>>;  // Red, green and blue.

// Full-precision samples, for masks. Each channel of `stored` is one byte of a pixel: its gray
// level or index, or blue, green and red, and then any alpha. Each sample has its high byte first.
struct StoredSamples {
  StoredImage stored;
  int sample_bytes = 1;
  Palette palette = {};
};

using Decoder = StoredImage (*)(std::string_view bytes, ColorMode mode);

// Null for a format that is not known.
Decoder FindDecoder(std::string_view bytes);
// Errors name `path`, which `bytes` came from.
StoredImage DecodeImageFile(const std::string& path, std::string_view bytes, ColorMode mode);
// DecodeImage, for the bytes of an encoded Datum.
Image DecodeRecord(std::string_view bytes, ColorMode mode);

StoredImage DecodeGif(std::string_view bytes, ColorMode mode);
StoredImage DecodeHeif(std::string_view bytes, ColorMode mode);
StoredImage DecodeJpeg(std::string_view bytes, ColorMode mode);
StoredImage DecodePng(std::string_view bytes, ColorMode mode);
StoredImage DecodeTiff(std::string_view bytes, ColorMode mode);
StoredImage DecodeWebp(std::string_view bytes, ColorMode mode);
// These two give the channels that the file has: one or three.
Image DecodeBmp(std::string_view bytes);
Image DecodePnm(std::string_view bytes);

StoredSamples DecodePngSamples(std::string_view bytes);
// nullopt unless the image has one channel of more than 8 bits.
std::optional<StoredSamples> DecodeDeepTiffSamples(std::string_view bytes);

std::string EncodeBmp(const Image& image);
std::string EncodeJpeg(const Image& image);
std::string EncodePng(const Image& image);
std::string EncodePalettePng(const Image& indices, Palette palette);

// Throws unless a file of `file_size` bytes could hold an image of the size that it claims.
void RequirePlausibleSize(int64_t height, int64_t width, size_t file_size, bool compressed);
// The same, for a format that can compress a blank page to almost nothing.
void RequirePlausibleScanSize(int64_t height, int64_t width, size_t file_size);

// From gray or BGR to what `mode` asks for.
Image ConvertColor(Image image, ColorMode mode);

// What starts an EXIF block in a JPEG, and sometimes in other formats.
inline constexpr std::string_view kExifSignature("Exif\0\0", 6);

// The orientation in an EXIF block. An empty or damaged block gives 1 (upright).
int OrientationIn(std::string_view exif);
Image ApplyOrientation(StoredImage stored);

// The unsigned number in the `size` bytes from `offset`. Throws if they are not all there.
uint32_t NumberAt(std::string_view bytes, size_t offset, int size, bool big_endian = false);

}  // namespace caffe
