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
#include "io/image_codecs.hpp"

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
  }

  Image Decode(ColorMode mode) {
    const auto orientation = Tag<uint16_t>(TIFFTAG_ORIENTATION);
    Image image = StoredPixels(orientation);
    if (mode != ColorMode::kUnchanged) {
      return TurnUpright(ConvertColor(std::move(image), mode), orientation);
    }
    const bool gray = Tag<uint16_t>(TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_MINISBLACK;
    return ConvertColor(std::move(image), gray ? ColorMode::kGray : ColorMode::kColor);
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
  Image StoredPixels(int orientation) const {
    const auto height = Tag<uint32_t>(TIFFTAG_IMAGELENGTH);
    const auto width = Tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
    RequirePlausibleScanSize(height, width, bytes_.size());
    RequireMemory(int64_t{4} * height * width);
    std::vector<uint32_t> packed(size_t{height} * width);
    Require(TIFFReadRGBAImageOriented(tiff_.get(), width, height, packed.data(), orientation,
                                      /*stop_on_error=*/1) != 0);
    Image image(static_cast<int>(height), static_cast<int>(width), 3);
    uint8_t* out = image.pixels.data();
    for (const uint32_t pixel : packed) {
      *out++ = TIFFGetB(pixel);
      *out++ = TIFFGetG(pixel);
      *out++ = TIFFGetR(pixel);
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
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

Image DecodeTiff(std::string_view bytes, ColorMode mode) { return TiffDecoder(bytes).Decode(mode); }

}  // namespace caffe
