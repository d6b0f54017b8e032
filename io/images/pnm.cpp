#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/check.hpp"
#include "io/images/codecs.hpp"

namespace caffe {
namespace {

// P1 to P3 are a bitmap, a gray image and an RGB image in text. P4 to P6 are the same in bytes.
class PnmDecoder {
 public:
  explicit PnmDecoder(std::string_view bytes)
      : unread_(bytes.substr(2)),
        text_(bytes[1] <= '3'),
        bitmap_(bytes[1] == '1' || bytes[1] == '4'),
        channels_(bytes[1] == '3' || bytes[1] == '6' ? 3 : 1) {
    width_ = TakeNumber();
    height_ = TakeNumber();
    white_ = bitmap_ ? 1 : TakeNumber();
    DOPPIO_REQUIRE(0 < white_ && white_ <= 0xFFFF, "the PNM image's largest value is {}.", white_);
    RequirePlausibleSize(height_, width_, bytes.size(), /*compressed=*/false);
  }

  Image Decode() {
    Image image(height_, width_, channels_);
    for (int y = 0; y < height_; ++y) {
      uint8_t* row = image.row(y);
      for (size_t i = 0; i < image.row_size(); ++i) {
        row[i] = ToByte(text_ ? std::min(TakeNumber(bitmap_), white_) : StoredValue(y, i));
      }
      for (size_t i = 0; channels_ == 3 && i < image.row_size(); i += 3) {
        std::swap(row[i], row[i + 2]);
      }
    }
    return image;
  }

 private:
  int TakeNumber(bool one_digit = false) {
    while (!unread_.empty() && (unread_[0] == '#' || std::isspace(unread_[0] & 0xFF) != 0)) {
      unread_.remove_prefix(unread_[0] == '#' ? std::min(unread_.find('\n'), unread_.size()) : 1);
    }
    const std::string_view digits = one_digit ? unread_.substr(0, 1) : unread_;
    int number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    DOPPIO_REQUIRE(error == std::errc() && number >= 0, "the PNM image is cut short or damaged.");
    unread_.remove_prefix(end - digits.data());
    return number;
  }

  // Value `i` of row `y`. One byte of white space stands between the header and the values.
  uint32_t StoredValue(size_t y, size_t i) const {
    if (bitmap_) {
      return NumberAt(unread_, 1 + y * ((width_ + 7) / 8) + i / 8, 1) >> (7 - i % 8) & 1;
    }
    const int size = white_ > 0xFF ? 2 : 1;
    return NumberAt(unread_, 1 + (y * width_ * channels_ + i) * size, size, /*big_endian=*/true);
  }

  // OpenCV stretches values to the full range only where they are text of at most 8 bits.
  uint8_t ToByte(uint32_t value) const {
    if (bitmap_) {
      return value == 0 ? 0xFF : 0;
    }
    if (white_ > 0xFF) {
      return value >> 8;
    }
    return text_ ? value * 0xFF / white_ : value;
  }

  std::string_view unread_;
  bool text_;
  bool bitmap_;
  int channels_;
  int width_;
  int height_;
  int white_;
};

}  // namespace

Image DecodePnm(std::string_view bytes) { return PnmDecoder(bytes).Decode(); }

}  // namespace caffe
