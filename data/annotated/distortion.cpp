#include "data/annotated/distortion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/check.hpp"
#include "data/chance.hpp"
#include "data/colours.hpp"

namespace caffe {
namespace {

// OpenCV's hue goes round in 180 steps, so this many lead from red to yellow.
constexpr float kStepsOfASextant = 30;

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
  ScaleAndShiftPixels(1, brightness, image);
  ScaleAndShiftPixels(contrast_first ? contrast : 1, 0, image);
  AdjustSaturationAndHue(saturation, hue / kStepsOfASextant, image);
  ScaleAndShiftPixels(contrast_first ? 1 : contrast, 0, image);
  if (Happens(param.random_order_prob(), random) && image->channels >= 3) {
    ShuffleColours(random, image);
  }
}

}  // namespace caffe
