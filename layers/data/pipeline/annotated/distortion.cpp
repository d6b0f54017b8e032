#include "layers/data/pipeline/annotated/distortion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/check.hpp"
#include "layers/data/pipeline/annotated/chance.hpp"

namespace caffe {
namespace {

// OpenCV's hue goes round in 180 steps, so this many lead from red to yellow.
constexpr float kStepsOfASextant = 30;

uint8_t ToByte(float value) { return std::lrint(std::clamp(value, 0.0F, 255.0F)); }

void Relight(float factor, float shift, Image* image) {
  if (factor == 1 && shift == 0) {
    return;
  }
  for (uint8_t& value : image->pixels) {
    value = ToByte(static_cast<float>(value) * factor + shift);
  }
}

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

void Recolour(float saturation, float hue_steps, Image* image) {
  if (image->channels < 3 || (saturation == 1 && hue_steps == 0)) {
    return;
  }
  const float turn = std::fmod(hue_steps / kStepsOfASextant, 6.0F);
  for (size_t i = 0; i < image->pixels.size(); i += image->channels) {
    RecolourPixel(saturation, turn, &image->pixels[i]);
  }
}

void ShuffleColours(Random* random, Image* image) {
  std::vector<int> order = {0, 1, 2};
  random->Shuffle(&order);
  for (size_t i = 0; i < image->pixels.size(); i += image->channels) {
    uint8_t* const pixel = &image->pixels[i];
    const std::array<uint8_t, 3> shuffled = {pixel[order[0]], pixel[order[1]], pixel[order[2]]};
    std::copy(shuffled.begin(), shuffled.end(), pixel);
  }
}

void CheckFactors(const char* name, float chance, float lower, float upper) {
  DOPPIO_REQUIRE(chance <= 0 || (lower >= 0 && lower <= upper && std::isfinite(upper)),
                 "{0}_lower and {0}_upper are {1} and {2}, but must rise from 0 or more.", name,
                 lower, upper);
}

void CheckDelta(const char* name, float chance, float delta) {
  DOPPIO_REQUIRE(chance <= 0 || (delta >= 0 && std::isfinite(delta)),
                 "{}_delta is {}, but must be 0 or more.", name, delta);
}

}  // namespace

void CheckDistortion(const DistortionParameter& param) {
  CheckDelta("brightness", param.brightness_prob(), param.brightness_delta());
  CheckDelta("hue", param.hue_prob(), param.hue_delta());
  CheckFactors("contrast", param.contrast_prob(), param.contrast_lower(), param.contrast_upper());
  CheckFactors("saturation", param.saturation_prob(), param.saturation_lower(),
               param.saturation_upper());
}

void Distort(const DistortionParameter& param, Random* random, Image* image) {
  const auto draw = [&](float chance, float low, float high, float otherwise) {
    return Happens(chance, random) ? Between(low, high, random) : otherwise;
  };
  const float brightness =
      draw(param.brightness_prob(), -param.brightness_delta(), param.brightness_delta(), 0);
  const float contrast =
      draw(param.contrast_prob(), param.contrast_lower(), param.contrast_upper(), 1);
  const float saturation =
      draw(param.saturation_prob(), param.saturation_lower(), param.saturation_upper(), 1);
  const float hue = draw(param.hue_prob(), -param.hue_delta(), param.hue_delta(), 0);
  const bool contrast_first = Happens(0.5, random);
  Relight(1, brightness, image);
  Relight(contrast_first ? contrast : 1, 0, image);
  Recolour(saturation, hue, image);
  Relight(contrast_first ? 1 : contrast, 0, image);
  if (Happens(param.random_order_prob(), random) && image->channels >= 3) {
    ShuffleColours(random, image);
  }
}

}  // namespace caffe
