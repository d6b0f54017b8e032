#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include <tiffio.h>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

class TiffDecoder {
 public:
  explicit TiffDecoder(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{1} << 30);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), OnMessage, &failure_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), OnMessage, nullptr);
    tiff_.reset(TIFFClientOpenExt("image", "r", this, OnRead, OnRead, OnSeek, OnClose, OnSize,
                                  nullptr, nullptr, options.get()));
    Require(tiff_ != nullptr);
    // libtiff 4.5 takes an uncompressed tile for damaged unless it fills the buffer, and would
    // round the size of its own buffer up.
    const size_t tile_bytes = TIFFIsTiled(tiff_.get()) != 0 ? TIFFTileSize(tiff_.get()) : 0;
    if (tile_bytes > 0 && tile_bytes <= bytes.size() &&
        Tag<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE) {
      tile_.resize(tile_bytes);
      TIFFReadBufferSetup(tiff_.get(), tile_.data(), static_cast<tmsize_t>(tile_bytes));
    }
  }

  StoredImage Decode(ColorMode mode) {
    if (mode == ColorMode::kUnchanged &&
        Tag<uint16_t>(TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_MINISBLACK) {
      mode = ColorMode::kGray;
    }
    const auto orientation = Tag<uint16_t>(TIFFTAG_ORIENTATION);
    return {ConvertColor(StoredPixels(orientation), mode), orientation, /*orients_in_records=*/true,
            Tag<uint16_t>(TIFFTAG_BITSPERSAMPLE)};
  }

  std::optional<StoredSamples> DecodeDeepSamples() {
    const int bits = Tag<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    if (bits <= 8 || Tag<uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1) {
      return std::nullopt;
    }
    DOPPIO_REQUIRE((bits == 16 || bits == 32) && TIFFIsTiled(tiff_.get()) == 0 &&
                       Tag<uint16_t>(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_IEEEFP,
                   "a TIFF mask of more than 8 bits must have whole numbers of 16 or 32 bits, and "
                   "no tiles. Save it as a PNG.");
    const auto height = Tag<uint32_t>(TIFFTAG_IMAGELENGTH);
    const auto width = Tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
    RequirePlausibleScanSize(height, width, bytes_.size());
    Image image(static_cast<int>(height), static_cast<int>(width), bits / 8);
    Require(TIFFScanlineSize64(tiff_.get()) == image.row_size());
    for (int y = 0; y < image.height; ++y) {
      Require(TIFFReadScanline(tiff_.get(), image.row(y), y) > 0);
    }
    // libtiff gives the processor's order, which has the low byte first.
    for (auto pixel = image.pixels.begin(); pixel != image.pixels.end(); pixel += image.channels) {
      std::reverse(pixel, pixel + image.channels);
    }
    return StoredSamples{{std::move(image), Tag<uint16_t>(TIFFTAG_ORIENTATION)}, bits / 8};
  }

 private:
  void Require(bool succeeded) const {
    DOPPIO_REQUIRE(succeeded, "the TIFF image is cut short, damaged or of a rare kind: {}.",
                   failure_);
  }

  template <typename Value>
  Value Tag(uint32_t tag) const {
    Value value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  // libtiff flips but never transposes. Asked for the file's own orientation, it does neither.
  void ReadPacked(uint32_t width, int orientation, uint32_t* packed) const {
    std::array<char, 1024> cause = {};
    TIFFRGBAImage reader = {};
    DOPPIO_REQUIRE(TIFFRGBAImageBegin(&reader, tiff_.get(), /*stop_on_error=*/1, cause.data()) != 0,
                   "the TIFF image is damaged or of a rare kind: {}.", cause.data());
    reader.width = width;
    reader.req_orientation = orientation;
    const int succeeded = TIFFRGBAImageGet(&reader, packed, width, reader.height);
    TIFFRGBAImageEnd(&reader);
    Require(succeeded != 0);
  }

  Image StoredPixels(int orientation) const {
    const auto height = Tag<uint32_t>(TIFFTAG_IMAGELENGTH);
    const auto width = Tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
    // Tiles are read whole, as libtiff 4.5 skews a part of one in some formats, such as 16-bit
    // gray.
    const int64_t tile = std::max(Tag<uint32_t>(TIFFTAG_TILEWIDTH), 1U);
    const int64_t stride = (width + tile - 1) / tile * tile;
    RequirePlausibleScanSize(height, stride, bytes_.size());
    RequireMemory(4 * stride * height);
    std::vector<uint32_t> packed(stride * height);
    ReadPacked(stride, orientation, packed.data());
    Image image(static_cast<int>(height), static_cast<int>(width), 3);
    uint8_t* out = image.pixels.data();
    for (auto row = packed.begin(); row != packed.end(); row += stride) {
      for (auto pixel = row; pixel != row + width; ++pixel) {
        *out++ = TIFFGetB(*pixel);
        *out++ = TIFFGetG(*pixel);
        *out++ = TIFFGetR(*pixel);
      }
    }
    return image;
  }

  static tmsize_t OnRead(thandle_t self, void* out, tmsize_t size) {
    auto& decoder = *static_cast<TiffDecoder*>(self);
    const size_t start = std::min<toff_t>(decoder.offset_, decoder.bytes_.size());
    const size_t copied = decoder.bytes_.copy(static_cast<char*>(out), size, start);
    decoder.offset_ += copied;
    return static_cast<tmsize_t>(copied);
  }

  static toff_t OnSeek(thandle_t self, toff_t distance, int from) {
    toff_t& offset = static_cast<TiffDecoder*>(self)->offset_;
    if (from != SEEK_CUR) {
      offset = from == SEEK_END ? OnSize(self) : 0;
    }
    offset += distance;
    return offset;
  }

  static toff_t OnSize(thandle_t self) { return static_cast<TiffDecoder*>(self)->bytes_.size(); }
  static int OnClose(thandle_t self) { return 0; }

  // Stores the message in `kept`, unless that is null. Returning 1 keeps libtiff from printing it.
  static int OnMessage(TIFF* tiff, void* kept, const char* module, const char* format,
                       va_list values) {
    std::array<char, 256> text = {};
    if (kept != nullptr && std::vsnprintf(text.data(), text.size(), format, values) > 0) {
      *static_cast<std::string*>(kept) = text.data();
    }
    return 1;
  }

  std::string_view bytes_;
  toff_t offset_ = 0;
  std::string failure_;
  std::vector<char> tile_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

StoredImage DecodeTiff(std::string_view bytes, ColorMode mode) {
  return TiffDecoder(bytes).Decode(mode);
}

std::optional<StoredSamples> DecodeDeepTiffSamples(std::string_view bytes) {
  return TiffDecoder(bytes).DecodeDeepSamples();
}

}  // namespace caffe
