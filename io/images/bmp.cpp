#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/check.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

enum BmpCompression : uint32_t { kNone, kRunsOf8Bits, kRunsOf4Bits, kBitFields };

constexpr size_t kBmpInfoOffset = 14;

class BmpDecoder {
 public:
  explicit BmpDecoder(std::string_view bytes) : bytes_(bytes) {
    const uint32_t info_size = Number(kBmpInfoOffset, 4);
    const bool os2 = info_size == 12;  // The first version, with 16-bit sizes.
    const int64_t width = os2 ? Number(18, 2) : Number(18, 4);
    const int64_t height = static_cast<int32_t>(os2 ? Number(20, 2) : Number(22, 4));
    top_down_ = height < 0;
    bits_ = static_cast<int>(Number(os2 ? 24 : 28, 2));
    compression_ = os2 ? kNone : Number(30, 4);
    DOPPIO_REQUIRE(IsKnownKind(), "a BMP image of {} bits with compression {} cannot be read.",
                   bits_, compression_);
    RequirePlausibleSize(std::abs(height), width, bytes.size(), HasRuns());
    if (bits_ <= 8) {
      ReadPalette(kBmpInfoOffset + info_size, os2 ? 3 : 4, os2 ? 0 : Number(46, 4));
    } else if (compression_ == kBitFields) {
      masks_ = {Number(62, 4), Number(58, 4), Number(54, 4)};
    } else if (bits_ == 16) {
      masks_ = {0x1F, 0x3E0, 0x7C00};
    }
    image_ = Image(static_cast<int>(std::abs(height)), static_cast<int>(width), gray_ ? 1 : 3);
  }

  Image Decode() && {
    const size_t start = Number(10, 4);
    if (HasRuns()) {
      DecodeRuns(start);
    } else {
      const size_t stride = (static_cast<size_t>(image_.width) * bits_ + 31) / 32 * 4;
      for (int y = 0; y < image_.height; ++y) {
        for (int x = 0; x < image_.width; ++x) {
          SetPixel(y, x, PackedValue(start + y * stride, x));
        }
      }
    }
    return std::move(image_);
  }

 private:
  uint32_t Number(size_t offset, int size) const { return NumberAt(bytes_, offset, size); }

  bool HasRuns() const { return compression_ == kRunsOf8Bits || compression_ == kRunsOf4Bits; }

  bool IsKnownKind() const {
    constexpr std::array<std::pair<uint32_t, int>, 10> kKinds = {{{kNone, 1},
                                                                  {kNone, 4},
                                                                  {kNone, 8},
                                                                  {kNone, 16},
                                                                  {kNone, 24},
                                                                  {kNone, 32},
                                                                  {kRunsOf8Bits, 8},
                                                                  {kRunsOf4Bits, 4},
                                                                  {kBitFields, 16},
                                                                  {kBitFields, 32}}};
    return std::find(kKinds.begin(), kKinds.end(), std::pair(compression_, bits_)) != kKinds.end();
  }

  void ReadPalette(size_t offset, size_t entry_size, uint32_t used) {
    const uint32_t count = used == 0 ? 1U << bits_ : std::min(used, 1U << bits_);
    gray_ = true;
    for (uint32_t i = 0; i < count; ++i) {
      palette_[i] = Number(offset + i * entry_size, 3);
      gray_ = gray_ && palette_[i] == (palette_[i] & 0xFF) * 0x010101;
    }
  }

  // Value `index` of those that are packed from `offset` on.
  uint32_t PackedValue(size_t offset, size_t index) const {
    const size_t bit = index * bits_;
    if (bits_ >= 8) {
      return Number(offset + bit / 8, bits_ / 8);
    }
    return Number(offset + bit / 8, 1) >> (8 - bits_ - bit % 8) & ((1U << bits_) - 1);
  }

  // `y` counts rows in the file's order.
  void SetPixel(int64_t y, int64_t x, uint32_t value) {
    if (y >= image_.height || x >= image_.width) {
      return;  // A run may go on into the padding of its row.
    }
    const uint32_t color = bits_ <= 8 ? palette_[value] : value;
    uint8_t* row = image_.row(static_cast<int>(top_down_ ? y : image_.height - 1 - y));
    for (int c = 0; c < image_.channels; ++c) {
      // The top eight bits under the mask.
      row[x * image_.channels + c] = (color & masks_[c]) << __builtin_clz(masks_[c] | 1) >> 24;
    }
  }

  // Pairs of (count, value). After a count of 0, the value is a command.
  void DecodeRuns(size_t at) {
    constexpr uint32_t kEndOfRow = 0;
    constexpr uint32_t kEnd = 1;
    constexpr uint32_t kJump = 2;
    for (int64_t y = 0, x = 0; y < image_.height; at += 2) {
      const uint32_t count = Number(at, 1);
      const uint32_t command = Number(at + 1, 1);
      if (count > 0) {
        for (uint32_t i = 0; i < count; ++i) {
          SetPixel(y, x++, PackedValue(at + 1, i % (8 / bits_)));
        }
      } else if (command == kEndOfRow) {
        ++y;
        x = 0;
      } else if (command == kEnd) {
        return;
      } else if (command == kJump) {
        at += 2;
        x += Number(at, 1);
        y += Number(at + 1, 1);
      } else {  // That many plain values, padded to a pair of bytes.
        for (uint32_t i = 0; i < command; ++i) {
          SetPixel(y, x++, PackedValue(at + 2, i));
        }
        at += (command * bits_ + 15) / 16 * 2;
      }
    }
  }

  std::string_view bytes_;
  int bits_;
  uint32_t compression_;
  bool top_down_;
  bool gray_ = false;
  std::array<uint32_t, 256> palette_ = {};
  std::array<uint32_t, 3> masks_ = {0xFF, 0xFF00, 0xFF0000};  // Of blue, green and red.
  Image image_;
};

}  // namespace

Image DecodeBmp(std::string_view bytes) { return BmpDecoder(bytes).Decode(); }

std::string EncodeBmp(const Image& image) {
  constexpr size_t kInfoSize = 40;
  const size_t colors = image.channels == 1 ? 256 : 0;
  const size_t start = kBmpInfoOffset + kInfoSize + 4 * colors;
  const size_t stride = (image.row_size() + 3) / 4 * 4;
  std::string bytes = "BM";
  bytes.resize(start + stride * image.height);
  const auto set = [&](size_t offset, int size, size_t number) {
    for (int i = 0; i < size; ++i) {
      bytes[offset + i] = static_cast<char>(number >> 8 * i);
    }
  };
  set(2, 4, bytes.size());
  set(10, 4, start);
  set(kBmpInfoOffset, 4, kInfoSize);
  set(18, 4, image.width);
  set(22, 4, image.height);
  set(26, 2, 1);  // Planes.
  set(28, 2, size_t{8} * image.channels);
  for (size_t gray = 0; gray < colors; ++gray) {
    set(kBmpInfoOffset + kInfoSize + 4 * gray, 3, gray * 0x010101);
  }
  for (int y = 0; y < image.height; ++y) {
    std::copy_n(image.row(image.height - 1 - y), image.row_size(), &bytes[start + y * stride]);
  }
  return bytes;
}

}  // namespace caffe
