#include "tools/input_framing.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "layers/data/pipeline/picture.hpp"
#include "layers/data/pipeline/resample.hpp"
#include "tools/command_line.hpp"

DEFINE_string(resize, "",
              "HEIGHTxWIDTH, the length of the shorter side, or none (default: the input's size)");
DEFINE_bool(crop, false, "Cut the input's size from the middle of a picture, rather than stretch");
DEFINE_bool(antialias, false, "Resize pictures as PIL and torchvision do, rather than as OpenCV");

namespace caffe {
namespace {

constexpr int kLongestSide = 1 << 16;

// Two for a size, one for the shorter side, and none to keep the picture's own.
std::vector<int64_t> ResizeNumbers() {
  if (FLAGS_resize == "none") {
    return {};
  }
  std::vector<int64_t> sides = ParseSizes(FLAGS_resize);
  DOPPIO_REQUIRE(
      !sides.empty() && sides.size() <= 2 && std::max(sides[0], sides.back()) <= kLongestSide,
      "--resize takes HEIGHTxWIDTH, the length of the shorter side, or none; not \"{}\".",
      FLAGS_resize);
  return sides;
}

// The least size with the proportions of `picture` that covers `area`.
PictureSize Covering(PictureSize picture, PictureSize area) {
  const double factor =
      std::max(1.0 * area.height / picture.height, 1.0 * area.width / picture.width);
  DOPPIO_REQUIRE(factor * std::max(picture.height, picture.width) <= kLongestSide,
                 "a picture of {} x {} is too narrow to be enlarged in proportion.", picture.height,
                 picture.width);
  // torchvision rounds down. The margin keeps a whole number whole.
  const double rounding = FLAGS_antialias ? 1e-9 : 0.5;
  return {static_cast<int>(factor * picture.height + rounding),
          static_cast<int>(factor * picture.width + rounding)};
}

PictureSize ResizedSize(PictureSize original, PictureSize declared) {
  if (FLAGS_resize.empty()) {
    return FLAGS_crop ? Covering(original, declared) : declared;
  }
  const std::vector<int64_t> sides = ResizeNumbers();
  if (sides.empty()) {
    return original;
  }
  const PictureSize asked = {static_cast<int>(sides[0]), static_cast<int>(sides.back())};
  return sides.size() == 2 ? asked : Covering(original, asked);
}

}  // namespace

Framing FramingOf(const Image& picture, PictureSize declared) {
  const PictureSize original = {picture.height, picture.width};
  const PictureSize resized = ResizedSize(original, declared);
  DOPPIO_REQUIRE(
      !FLAGS_crop || (resized.height >= declared.height && resized.width >= declared.width),
      "--resize={} makes the picture {} x {}, which is too small to --crop the input of {} x {} "
      "from.",
      FLAGS_resize, resized.height, resized.width, declared.height, declared.width);
  return {original, resized, FLAGS_crop ? declared : resized};
}

Image Framed(const Image& picture, const Framing& framing) {
  const auto [height, width] = framing.resized;
  const Image whole = FLAGS_antialias ? Resample(PictureOver(picture), height, width)
                                      : Resize(picture, height, width);
  Image middle(framing.input.height, framing.input.width, whole.channels);
  for (int y = 0; y < middle.height; ++y) {
    std::copy_n(whole.row(framing.top() + y) + ptrdiff_t{framing.left()} * whole.channels,
                middle.row_size(), middle.row(y));
  }
  return middle;
}

bool InputSizeVaries() {
  return !FLAGS_resize.empty() && ResizeNumbers().size() < 2 && !FLAGS_crop;
}

}  // namespace caffe
