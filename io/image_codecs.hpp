// The image formats, and what they share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/image.hpp"

namespace caffe {

Image DecodeJpeg(std::string_view bytes, ColorMode mode);
Image DecodePng(std::string_view bytes, ColorMode mode);
Image DecodeTiff(std::string_view bytes, ColorMode mode);
Image DecodeWebp(std::string_view bytes, ColorMode mode);
// These two give the channels that the file has: one or three.
Image DecodeBmp(std::string_view bytes);
Image DecodePnm(std::string_view bytes);

std::string EncodeBmp(const Image& image);
std::string EncodeJpeg(const Image& image);
std::string EncodePng(const Image& image);

// Throws unless a file of `file_size` bytes could hold an image of the size that it claims.
void RequirePlausibleSize(int64_t height, int64_t width, size_t file_size, bool compressed);
// The same, for a format in which a blank page takes next to no bytes.
void RequirePlausibleScanSize(int64_t height, int64_t width, size_t file_size);

// From gray or BGR to what `mode` asks for.
Image ConvertColor(Image image, ColorMode mode);

// Turns and flips the image as the orientation in an EXIF block says, if there is one.
Image TurnUpright(Image image, std::string_view exif);
// The same, from the value of the orientation tag.
Image TurnUpright(Image image, uint32_t orientation);

// The unsigned number in the `size` bytes from `offset`. Throws if they are not all there.
uint32_t NumberAt(std::string_view bytes, size_t offset, int size, bool big_endian = false);

}  // namespace caffe
