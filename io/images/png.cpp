#include <csetjmp>
#include <cstring>
#include <utility>
#include <vector>

#include <png.h>

#include "base/check.hpp"
#include "base/function_ref.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

class PngDecoder {
 public:
  explicit PngDecoder(std::string_view bytes)
      : unread_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, OnError, OnWarning)),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  StoredImage Decode(ColorMode mode) {
    return Read([&] { ConvertTo(ChannelsFor(mode)); });
  }

  StoredSamples DecodeSamples() {
    StoredSamples samples = {Read([&] { KeepSamples(); })};
    samples.sample_bytes = png_get_bit_depth(png_, info_) / 8;
    png_colorp colours = nullptr;
    int count = 0;
    if (has_palette()) {
      png_get_PLTE(png_, info_, &colours, &count);
    }
    for (int i = 0; i < count; ++i) {
      samples.palette.push_back({colours[i].red, colours[i].green, colours[i].blue});
    }
    return samples;
  }

 private:
  // `set_conversions` tells libpng what to make of the pixels.
  StoredImage Read(FunctionRef<void()> set_conversions) {
    DOPPIO_REQUIRE(info_ != nullptr, "out of memory: cannot start to read a PNG image.");
    const size_t file_size = unread_.size();
    png_set_read_fn(png_, this, OnRead);
    Guarded([&] { png_read_info(png_, info_); });
    const auto height = static_cast<int>(png_get_image_height(png_, info_));
    const auto width = static_cast<int>(png_get_image_width(png_, info_));
    const int bits = png_get_bit_depth(png_, info_);
    RequirePlausibleSize(height, width, file_size, /*compressed=*/true);
    Guarded([&] {
      set_conversions();
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    Image image(height, width, png_get_channels(png_, info_) * png_get_bit_depth(png_, info_) / 8);
    std::vector<png_bytep> rows(height);
    for (int y = 0; y < height; ++y) {
      rows[y] = image.row(y);
    }
    Guarded([&] {
      png_read_image(png_, rows.data());
      png_read_end(png_, info_);
    });
    return {std::move(image), OrientationIn(Exif()), /*orients_in_records=*/true, bits};
  }

  // libpng fails by jumping back here, so `calls` must own nothing that has a destructor.
  void Guarded(FunctionRef<void()> calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) {
      Fail("the PNG image is cut short or damaged: {}.", failure_);
    }
    calls();
  }

  int ChannelsFor(ColorMode mode) const {
    if (mode != ColorMode::kUnchanged) {
      return mode == ColorMode::kGray ? 1 : 3;
    }
    const int type = png_get_color_type(png_, info_);
    if (type == PNG_COLOR_TYPE_GRAY) {
      return 1;
    }
    const bool transparent = png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    return transparent || (type & PNG_COLOR_MASK_ALPHA) != 0 ? 4 : 3;
  }

  void ConvertTo(int channels) {
    png_set_expand(png_);
    png_set_strip_16(png_);
    if (channels < 4) {
      png_set_strip_alpha(png_);
    }
    if (channels == 1) {
      png_set_rgb_to_gray(png_, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    } else {
      png_set_gray_to_rgb(png_);
      png_set_bgr(png_);
    }
  }

  bool has_palette() const { return png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE; }

  void KeepSamples() {
    if (has_palette()) {
      png_set_packing(png_);
    } else {
      png_set_expand_gray_1_2_4_to_8(png_);
      png_set_bgr(png_);
    }
  }

  std::string_view Exif() const {
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &size, &exif);
    return {reinterpret_cast<const char*>(exif), size};
  }

  static void OnRead(png_structp png, png_bytep out, size_t size) {
    std::string_view& unread = static_cast<PngDecoder*>(png_get_io_ptr(png))->unread_;
    // libpng would allocate the length that a chunk declares before it finds that the file ends.
    const bool has_length = (png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0 && unread.size() >= 4;
    const size_t chunk_length =
        has_length ? png_get_uint_32(reinterpret_cast<png_const_bytep>(unread.data())) : 0;
    if (size + chunk_length > unread.size()) {
      png_error(png, "it ends too soon");
    }
    std::memcpy(out, unread.data(), size);
    unread.remove_prefix(size);
  }

  static void OnError(png_structp png, const char* message) {
    static_cast<PngDecoder*>(png_get_error_ptr(png))->failure_ = message;
    png_longjmp(png, 1);
  }

  static void OnWarning(png_structp png, const char* message) {}

  std::string_view unread_;
  std::string failure_;
  png_structp png_;
  png_infop info_;
};

// `png` has the format, and the size of any palette.
std::string WritePng(png_image png, const Image& image, const void* palette) {
  png.version = PNG_IMAGE_VERSION;
  png.height = image.height;
  png.width = image.width;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  DOPPIO_REQUIRE(
      png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, palette) != 0,
      "cannot make a PNG image: {}.", png.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace

StoredImage DecodePng(std::string_view bytes, ColorMode mode) {
  return PngDecoder(bytes).Decode(mode);
}

StoredSamples DecodePngSamples(std::string_view bytes) { return PngDecoder(bytes).DecodeSamples(); }

std::string EncodePng(const Image& image) {
  png_image png = {};
  png.format = image.channels == 1   ? PNG_FORMAT_GRAY
               : image.channels == 3 ? PNG_FORMAT_BGR
                                     : PNG_FORMAT_BGRA;
  return WritePng(png, image, nullptr);
}

std::string EncodePalettePng(const Image& indices, Palette palette) {
  DOPPIO_REQUIRE(palette.size() <= PNG_MAX_PALETTE_LENGTH,
                 "a palette holds at most {} colors, not {}.", PNG_MAX_PALETTE_LENGTH,
                 palette.size());
  // With few colours, libpng would pack several pixels into a byte, which not every reader expects.
  palette.resize(PNG_MAX_PALETTE_LENGTH);
  png_image png = {};
  png.format = PNG_FORMAT_RGB_COLORMAP;
  png.colormap_entries = palette.size();
  return WritePng(png, indices, palette.data());
}

}  // namespace caffe
