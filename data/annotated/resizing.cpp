#include "data/annotated/resizing.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "data/annotated/interpolation.hpp"
#include "data/annotated/window.hpp"

namespace caffe {
namespace {

int WholeSide(float side) { return static_cast<int>(std::clamp<float>(side, 1, kLongestSide)); }

// Where an image of this size lies in the result.
Window PlaceInResult(const ResizeParameter& param, int height, int width) {
  Window place = {0, 0, static_cast<int>(param.height()), static_cast<int>(param.width())};
  if (param.resize_mode() == ResizeParameter::WARP) {
    return place;
  }
  const bool pads = param.resize_mode() == ResizeParameter::FIT_LARGE_SIZE_AND_PAD;
  const float aspect = static_cast<float>(width) / static_cast<float>(height);
  const float wanted = static_cast<float>(place.width) / static_cast<float>(place.height);
  if (pads ? aspect > wanted : aspect < wanted) {
    place.height = WholeSide(static_cast<float>(place.width) / aspect);
  } else {
    place.width = WholeSide(static_cast<float>(place.height) * aspect);
  }
  if (pads) {
    place.top = (static_cast<int>(param.height()) - place.height) / 2;
    place.left = (static_cast<int>(param.width()) - place.width) / 2;
  }
  return place;
}

}  // namespace

void CheckResizing(const ResizeParameter& param) {
  DOPPIO_REQUIRE(std::min(param.height(), param.width()) > 0 &&
                     std::max(param.height(), param.width()) <= kLongestSide,
                 "the height and width in resize_param are {} and {}, but must be from 1 to {}.",
                 param.height(), param.width(), kLongestSide);
}

Box ImageArea(const ResizeParameter& param, int height, int width) {
  if (param.resize_mode() != ResizeParameter::FIT_LARGE_SIZE_AND_PAD) {
    return kWholeImageBox;
  }
  return PlaceInResult(param, height, width)
      .Within(static_cast<int>(param.height()), static_cast<int>(param.width()));
}

Image Resized(const Image& image, const ResizeParameter& param, Random* random) {
  const Window place = PlaceInResult(param, image.height, image.width);
  const int ways = param.interp_mode_size();
  Image resized =
      Interpolated(image, place.height, place.width,
                   ways == 0 ? ResizeParameter::LINEAR
                             : param.interp_mode(static_cast<int>(random->Below(ways))));
  if (param.resize_mode() != ResizeParameter::FIT_LARGE_SIZE_AND_PAD) {
    return resized;
  }
  return Cut(
      resized,
      {-place.top, -place.left, static_cast<int>(param.height()), static_cast<int>(param.width())},
      {param.pad_mode(), {param.pad_value().begin(), param.pad_value().end()}});
}

}  // namespace caffe
