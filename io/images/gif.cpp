#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <gif_lib.h>

#include "base/check.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

void RequireGifIntact(bool intact) {
  DOPPIO_REQUIRE(intact, "the GIF image is cut short or damaged.");
}

int ReadGifBytes(GifFileType* gif, GifByteType* out, int size) {
  std::string_view& unread = *static_cast<std::string_view*>(gif->UserData);
  const size_t copied = unread.copy(reinterpret_cast<char*>(out), size);
  unread.remove_prefix(copied);
  return static_cast<int>(copied);
}

void SkipToFirstFrame(GifFileType* gif) {
  GifRecordType record = UNDEFINED_RECORD_TYPE;
  while (DGifGetRecordType(gif, &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
    int code = 0;
    GifByteType* block = nullptr;
    RequireGifIntact(DGifGetExtension(gif, &code, &block) == GIF_OK);
    while (block != nullptr) {
      RequireGifIntact(DGifGetExtensionNext(gif, &block) == GIF_OK);
    }
  }
  RequireGifIntact(record == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(gif) == GIF_OK);
}

// For each pass over the rows, the first one and the step.
std::vector<std::pair<int, int>> RowPasses(bool interlaced) {
  if (interlaced) {
    return {{0, 8}, {4, 8}, {2, 4}, {1, 2}};
  }
  return {{0, 1}};
}

}  // namespace

StoredImage DecodeGif(std::string_view bytes, ColorMode mode) {
  std::string_view unread = bytes;
  const auto close = [](GifFileType* gif) { DGifCloseFile(gif, nullptr); };
  const std::unique_ptr<GifFileType, decltype(close)> gif(DGifOpen(&unread, ReadGifBytes, nullptr),
                                                          close);
  RequireGifIntact(gif != nullptr);
  SkipToFirstFrame(gif.get());
  const GifImageDesc& frame = gif->Image;
  const ColorMapObject* const palette = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  RequireGifIntact(palette != nullptr && frame.Width > 0);
  const int height = std::max(gif->SHeight, frame.Top + frame.Height);
  const int width = std::max(gif->SWidth, frame.Left + frame.Width);
  RequirePlausibleSize(height, width, bytes.size(), /*compressed=*/true);

  Image indices(height, width, 1);
  std::fill(indices.pixels.begin(), indices.pixels.end(), gif->SBackGroundColor);
  for (const auto& [first, step] : RowPasses(frame.Interlace)) {
    for (int y = first; y < frame.Height; y += step) {
      uint8_t* const row = indices.row(frame.Top + y) + frame.Left;
      RequireGifIntact(DGifGetLine(gif.get(), row, frame.Width) == GIF_OK);
    }
  }
  Image image(height, width, 3);
  uint8_t* out = image.pixels.data();
  for (const uint8_t index : indices.pixels) {
    const GifColorType color =
        index < palette->ColorCount ? palette->Colors[index] : GifColorType{};
    *out++ = color.Blue;
    *out++ = color.Green;
    *out++ = color.Red;
  }
  return {ConvertColor(std::move(image), mode)};
}

}  // namespace caffe
