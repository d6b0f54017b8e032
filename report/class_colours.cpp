#include "report/class_colours.hpp"

#include <algorithm>
#include <cmath>

namespace caffe {

// Hues a golden angle apart keep near classes distinct.
Colour ColourOfClass(int64_t label) {
  const double hue = std::fmod(std::abs(static_cast<double>(label)) * 0.381966, 1.0);
  const auto level = [&](double peak) {
    const double distance = std::abs(std::remainder(hue - peak, 1.0));
    return static_cast<uint8_t>(80 + 175 * std::clamp(2 - 6 * distance, 0.0, 1.0));
  };
  return {level(2.0 / 3), level(1.0 / 3), level(0)};
}

Colour ColourInMask(int64_t label) {
  return label > 0 ? ColourOfClass(label) : label == 0 ? Colour{0, 0, 0} : Colour{255, 255, 255};
}

Image PaintLabels(const std::vector<int32_t>& labels, int height, int width) {
  Image image(height, width, 3);
  auto pixel = image.pixels.begin();
  Colour colour = {};
  for (size_t i = 0; i < labels.size(); ++i) {
    colour = i > 0 && labels[i] == labels[i - 1] ? colour : ColourInMask(labels[i]);
    pixel = std::copy(colour.begin(), colour.end(), pixel);
  }
  return image;
}

}  // namespace caffe
