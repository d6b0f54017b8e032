#include "data/random_patch.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "data/chance.hpp"

namespace caffe {
namespace {

template <typename Options>
void CheckPatchRanges(const char* name, const Options& param) {
  DOPPIO_REQUIRE(
      param.min_area() > 0 && param.min_area() <= param.max_area() && param.max_area() <= 1,
      "{} has min_area {} and max_area {}, but they must rise from above 0 to at most 1.", name,
      param.min_area(), param.max_area());
  DOPPIO_REQUIRE(
      param.min_aspect_ratio() > 0 && param.min_aspect_ratio() <= param.max_aspect_ratio() &&
          std::isfinite(param.max_aspect_ratio()),
      "{} has min_aspect_ratio {} and max_aspect_ratio {}, but they must rise from above 0.", name,
      param.min_aspect_ratio(), param.max_aspect_ratio());
}

// Undefined if none of a few tries fits.
template <typename Options>
Tensor DrawPatch(const Tensor& image, const Options& param, Random* random) {
  constexpr int kTries = 10;
  const auto rows = static_cast<double>(image.size(1));
  const auto columns = static_cast<double>(image.size(2));
  for (int i = 0; i < kTries; ++i) {
    const double area = rows * columns * Between(param.min_area(), param.max_area(), random);
    const double ratio = std::exp(double{
        Between(std::log(param.min_aspect_ratio()), std::log(param.max_aspect_ratio()), random)});
    const double height = std::round(std::sqrt(area / ratio));
    const double width = std::round(std::sqrt(area * ratio));
    if (height >= 1 && height <= rows && width >= 1 && width <= columns) {
      const int64_t top = random->Below(std::llround(rows - height) + 1);
      const int64_t left = random->Below(std::llround(columns - width) + 1);
      return image.Slice(1, top, std::llround(height)).Slice(2, left, std::llround(width));
    }
  }
  return {};
}

// At most `length` along `axis`, and at least 1.
Tensor MiddleOf(const Tensor& image, int axis, double length) {
  const int64_t size = image.size(axis);
  const int64_t kept = std::llround(std::clamp<double>(length, 1, size));
  return image.Slice(axis, (size - kept) / 2, kept);
}

}  // namespace

void CheckPatches(const RandomResizedCropParameter& param) {
  CheckPatchRanges("random_resized_crop", param);
}

void CheckPatches(const RandomErasingParameter& param) {
  CheckPatchRanges("random_erasing", param);
  DOPPIO_REQUIRE(param.probability() >= 0 && param.probability() <= 1,
                 "random_erasing has the probability {}, but it must be from 0 to 1.",
                 param.probability());
}

Tensor SampleResizedCrop(const Tensor& image, const RandomResizedCropParameter& param,
                         Random* random) {
  if (Tensor patch = DrawPatch(image, param, random); patch.defined()) {
    return patch;
  }
  const Tensor rows = MiddleOf(image, 1, image.size(2) / double{param.min_aspect_ratio()});
  return MiddleOf(rows, 2, image.size(1) * double{param.max_aspect_ratio()});
}

void EraseAtRandom(const Tensor& image, const RandomErasingParameter& param, Random* random) {
  const Tensor patch =
      Happens(param.probability(), random) ? DrawPatch(image, param, random) : Tensor();
  if (patch.defined()) {
    patch.Fill(0);
  }
}

}  // namespace caffe
