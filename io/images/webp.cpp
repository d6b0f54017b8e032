#include <memory>
#include <utility>

#include <webp/decode.h>
#include <webp/demux.h>

#include "base/check.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

// For this format alone OpenCV uses cvtColor, which has one more bit than ConvertColor.
Image GrayOfWebp(const Image& color) {
  Image gray(color.height, color.width, 1);
  for (size_t i = 0; i < gray.pixels.size(); ++i) {
    const uint8_t* const bgr = &color.pixels[3 * i];
    gray.pixels[i] = (3735 * bgr[0] + 19235 * bgr[1] + 9798 * bgr[2] + (1 << 14)) >> 15;
  }
  return gray;
}

std::string_view ExifOfWebp(const WebPData& file) {
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks(WebPDemux(&file),
                                                                        WebPDemuxDelete);
  WebPChunkIterator exif = {};
  WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &exif);
  const WebPData found = exif.chunk;
  WebPDemuxReleaseChunkIterator(&exif);
  return {reinterpret_cast<const char*>(found.bytes), found.size};
}

}  // namespace

StoredImage DecodeWebp(std::string_view bytes, ColorMode mode) {
  constexpr const char* kFailure = "the WebP image is cut short, damaged or animated.";
  const auto* const data = reinterpret_cast<const uint8_t*>(bytes.data());
  int height = 0;
  int width = 0;
  DOPPIO_REQUIRE(WebPGetInfo(data, bytes.size(), &width, &height) != 0, kFailure);
  RequirePlausibleScanSize(height, width, bytes.size());
  Image image(height, width, 3);
  DOPPIO_REQUIRE(WebPDecodeBGRInto(data, bytes.size(), image.pixels.data(), image.pixels.size(),
                                   3 * width) != nullptr,
                 kFailure);
  return {mode == ColorMode::kGray ? GrayOfWebp(image) : std::move(image),
          OrientationIn(ExifOfWebp({data, bytes.size()})), /*orients_in_records=*/false};
}

}  // namespace caffe
