// HEIC and AVIF. libheif and its codecs are large, so it is loaded only when such a file is read.
#include <algorithm>
#include <memory>
#include <utility>

#include <dlfcn.h>
#include <libheif/heif.h>

#include "base/check.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

void* FindInLibheif(const char* name) {
  static void* const library = dlopen("libheif.so.1", RTLD_NOW | RTLD_LOCAL);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  DOPPIO_REQUIRE(function != nullptr,
                 "HEIC and AVIF images need libheif, which is not installed. Install it (libheif1 "
                 "on Debian), or convert the image to JPEG or PNG.");
  return function;
}

#define DOPPIO_HEIF(function) reinterpret_cast<decltype(&(function))>(FindInLibheif(#function))

template <typename Object>
using HeifOwner = std::unique_ptr<const Object, void (*)(const Object*)>;

void RequireHeifSuccess(const heif_error& error) {
  DOPPIO_REQUIRE(error.code == heif_error_Ok, "libheif cannot read this as HEIC or AVIF: {}.",
                 error.message);
}

Image BgrOf(const heif_image* rgb) {
  Image image(DOPPIO_HEIF(heif_image_get_height)(rgb, heif_channel_interleaved),
              DOPPIO_HEIF(heif_image_get_width)(rgb, heif_channel_interleaved), 3);
  int stride = 0;
  const uint8_t* row =
      DOPPIO_HEIF(heif_image_get_plane_readonly)(rgb, heif_channel_interleaved, &stride);
  for (int y = 0; y < image.height; ++y, row += stride) {
    for (size_t x = 0; x < image.row_size(); x += 3) {
      std::reverse_copy(row + x, row + x + 3, image.row(y) + x);
    }
  }
  return image;
}

}  // namespace

// The format has its own rotation and mirroring, which libheif applies. EXIF's must not be added.
StoredImage DecodeHeif(std::string_view bytes, ColorMode mode) {
  const std::unique_ptr<heif_context, void (*)(heif_context*)> file(
      DOPPIO_HEIF(heif_context_alloc)(), DOPPIO_HEIF(heif_context_free));
  RequireHeifSuccess(DOPPIO_HEIF(heif_context_read_from_memory_without_copy)(
      file.get(), bytes.data(), bytes.size(), nullptr));
  heif_image_handle* handle = nullptr;
  RequireHeifSuccess(DOPPIO_HEIF(heif_context_get_primary_image_handle)(file.get(), &handle));
  const HeifOwner<heif_image_handle> handle_owner(handle, DOPPIO_HEIF(heif_image_handle_release));
  RequirePlausibleScanSize(DOPPIO_HEIF(heif_image_handle_get_height)(handle),
                           DOPPIO_HEIF(heif_image_handle_get_width)(handle), bytes.size());
  heif_image* rgb = nullptr;
  RequireHeifSuccess(DOPPIO_HEIF(heif_decode_image)(handle, &rgb, heif_colorspace_RGB,
                                                    heif_chroma_interleaved_RGB, nullptr));
  const HeifOwner<heif_image> rgb_owner(rgb, DOPPIO_HEIF(heif_image_release));
  return {ConvertColor(BgrOf(rgb), mode)};
}

#undef DOPPIO_HEIF

}  // namespace caffe
