// The image formats, and what they share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/image.hpp"

namespace caffe {

// The pixels as a file has them.
struct StoredImage {
  bool is_turned() const { return orientation >= 2 && orientation <= 8; }

  Image image;
  int orientation = 1;  // As EXIF and TIFF number them.
  // Version 0.1.0 missed the orientation in a WebP file, and after stray bytes in a JPEG. Nets were
  // trained on such records as they are stored, so records still decode that way.
  bool turns_in_records = true;
  int sample_bits = 8;  // In a PNG or a TIFF file. `image` has at most the upper 8.
};

using Palette = std::vector<std::array<uint8_t, 3>>;  // Red, green and blue.

// For masks, of which every bit counts. The channels of `stored` are the bytes of a pixel: those of
// its gray level or index, or of blue, green and red, and then of any alpha, the high byte first.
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
// Nothing unless it has one channel, of more than 8 bits.
std::optional<StoredSamples> DecodeDeepTiffSamples(std::string_view bytes);

std::string EncodeBmp(const Image& image);
std::string EncodeJpeg(const Image& image);
std::string EncodePng(const Image& image);
std::string EncodePalettePng(const Image& indices, Palette palette);

// Throws unless a file of `file_size` bytes could hold an image of the size that it claims.
void RequirePlausibleSize(int64_t height, int64_t width, size_t file_size, bool compressed);
// The same, for a format in which a blank page takes next to no bytes.
void RequirePlausibleScanSize(int64_t height, int64_t width, size_t file_size);

// From gray or BGR to what `mode` asks for.
Image ConvertColor(Image image, ColorMode mode);

// What starts an EXIF block in a JPEG, and sometimes in other formats.
inline constexpr std::string_view kExifSignature("Exif\0\0", 6);

// The orientation in an EXIF block. One that is empty or damaged says upright.
int OrientationIn(std::string_view exif);
Image TurnUpright(StoredImage stored);

// The unsigned number in the `size` bytes from `offset`. Throws if they are not all there.
uint32_t NumberAt(std::string_view bytes, size_t offset, int size, bool big_endian = false);

}  // namespace caffe
