#include "data/colours.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "data/chance.hpp"

namespace caffe {
namespace {

uint8_t ToByte(float value) { return std::lrint(std::clamp(value, 0.0F, 255.0F)); }

// Multiplies a pixel's saturation, and turns its hue by up to 6 sextants. Its value stays.
void RecolourPixel(float saturation, float turn, uint8_t* bgr) {
  const std::array<float, 3> old = {static_cast<float>(bgr[0]), static_cast<float>(bgr[1]),
                                    static_cast<float>(bgr[2])};
  const auto [blue, green, red] = old;
  const float value = std::max({blue, green, red});
  const float chroma = value - std::min({blue, green, red});
  const float unit = 1 / std::max(chroma, 1.0F);
  const float hue = value == red     ? (green - blue) * unit
                    : value == green ? (blue - red) * unit + 2
                                     : (red - green) * unit + 4;
  const float new_chroma = std::min(chroma * saturation, value);
  // Blue, green and red are brightest at the hues 4, 2 and 0.
  for (int c = 0; c < 3; ++c) {
    const float along = hue + turn + static_cast<float>(8 + 2 * c);
    const float past = along - 6 * static_cast<float>(static_cast<int>(along / 6));
    const float away = std::min(past, 6 - past);
    bgr[c] = ToByte(value - new_chroma * std::clamp(away - 1, 0.0F, 1.0F));
  }
}

float GrayOf(const uint8_t* pixel, int channels) {
  const auto at = [pixel](int channel) { return static_cast<float>(pixel[channel]); };
  return channels < 3 ? at(0) : 0.114F * at(0) + 0.587F * at(1) + 0.299F * at(2);
}

void ScaleContrast(float factor, Image* image) {
  double sum = 0;
  for (size_t i = 0; i < image->pixels.size(); i += image->channels) {
    sum += GrayOf(&image->pixels[i], image->channels);
  }
  ScaleAndShiftPixels(factor, (1 - factor) * sum / image->height / image->width, image);
}

void ScaleSaturation(float factor, Image* image) {
  for (size_t i = 0; image->channels >= 3 && i < image->pixels.size(); i += image->channels) {
    uint8_t* const pixel = &image->pixels[i];
    const float gray = GrayOf(pixel, image->channels);
    for (int c = 0; c < 3; ++c) {
      pixel[c] = ToByte(gray + factor * (static_cast<float>(pixel[c]) - gray));
    }
  }
}

}  // namespace

void ScaleAndShiftPixels(float factor, float shift, Image* image) {
  if (factor == 1 && shift == 0) {
    return;
  }
  for (uint8_t& value : image->pixels) {
    value = ToByte(static_cast<float>(value) * factor + shift);
  }
}

void AdjustSaturationAndHue(float saturation, float sextants, Image* image) {
  if (image->channels < 3 || (saturation == 1 && sextants == 0)) {
    return;
  }
  const float turn = std::fmod(sextants, 6.0F);
  for (size_t i = 0; i < image->pixels.size(); i += image->channels) {
    RecolourPixel(saturation, turn, &image->pixels[i]);
  }
}

void JitterColours(const Jitter& jitter, Random* random, Image* image) {
  enum Property { kBrightness, kContrast, kSaturation, kHue };
  const auto factor_within = [random](float reach) {
    return Between(std::max(1 - reach, 0.0F), 1 + reach, random);
  };
  std::vector<Property> order = {kBrightness, kContrast, kSaturation, kHue};
  random->Shuffle(&order);
  for (const Property property : order) {
    if (property == kBrightness) {
      ScaleAndShiftPixels(factor_within(jitter.brightness), 0, image);
    } else if (property == kContrast && jitter.contrast > 0) {
      ScaleContrast(factor_within(jitter.contrast), image);
    } else if (property == kSaturation && jitter.saturation > 0) {
      ScaleSaturation(factor_within(jitter.saturation), image);
    } else if (property == kHue) {
      AdjustSaturationAndHue(1, 6 * Between(-jitter.hue, jitter.hue, random), image);
    }
  }
}

}  // namespace caffe
