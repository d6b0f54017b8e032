#include "data/annotated/window.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

// The place inside that `place` shows, or -1 for the constant colour.
int ShownPlace(int place, int size, ResizeParameter::Pad_mode mode) {
  if (place >= 0 && place < size) {
    return place;
  }
  if (mode == ResizeParameter::CONSTANT) {
    return -1;
  }
  if (mode == ResizeParameter::REPEAT_NEAREST || size == 1) {
    return std::clamp(place, 0, size - 1);
  }
  const int period = 2 * (size - 1);
  const int phase = std::abs(place) % period;
  return std::min(phase, period - phase);
}

std::vector<uint8_t> RowOfColour(const std::vector<float>& colour, const Image& image) {
  const size_t channels = image.channels;
  DOPPIO_REQUIRE(colour.size() <= 1 || colour.size() == channels,
                 "there are {} values to pad {} with. Give one for each, or one for all.{}",
                 colour.size(), Counted(channels, "channel"),
                 colour.size() == 3 ? " For gray images among color ones, add force_color." : "");
  std::vector<uint8_t> row(image.row_size());
  for (size_t i = 0; i < row.size() && !colour.empty(); ++i) {
    row[i] = std::lrint(std::clamp(colour[i % colour.size()], 0.0F, 255.0F));
  }
  return row;
}

}  // namespace

Box Window::Within(int image_height, int image_width) const {
  const auto box = [](int x, int y, int columns, int rows) {
    const int corners[] = {x, y, x + columns, y + rows};
    return BoxAt(corners);
  };
  return RelativeTo(box(left, top, width, height), box(0, 0, image_width, image_height));
}

Image Cut(const Image& image, const Window& window, const Surround& surround) {
  Image cut(window.height, window.width, image.channels);
  const std::vector<uint8_t> blank = RowOfColour(surround.colour, cut);
  const ptrdiff_t channels = image.channels;
  for (int y = 0; y < cut.height; ++y) {
    std::copy(blank.begin(), blank.end(), cut.row(y));
    const int row = ShownPlace(window.top + y, image.height, surround.mode);
    for (int x = 0; x < cut.width && row >= 0;) {
      const int column = ShownPlace(window.left + x, image.width, surround.mode);
      const bool inside = column >= 0 && column == window.left + x;
      const int run = inside ? std::min(image.width - column, cut.width - x) : 1;
      if (column >= 0) {
        std::copy_n(image.row(row) + column * channels, run * channels, cut.row(y) + x * channels);
      }
      x += run;
    }
  }
  return cut;
}

}  // namespace caffe
