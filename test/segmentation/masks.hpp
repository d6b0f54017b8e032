// Small masks for tests.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/image.hpp"
#include "io/images/mask.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {

constexpr int kMaskSide = 48;

// `value(y, x)` is a gray level, or if there are three channels, a MaskColour.
inline Image Drawn(const std::function<uint32_t(int, int)>& value, int channels = 1,
                   int side = kMaskSide) {
  Image image(side, side, channels);
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    const auto pixel = static_cast<int>(i / channels);
    image.pixels[i] = value(pixel / side, pixel % side) >> (8 * (i % channels)) & 0xFF;
  }
  return image;
}

// Upright stripes of equal width.
inline Image Stripes(const std::vector<uint32_t>& values, int channels = 1) {
  return Drawn([&](int, int x) { return values[x * values.size() / kMaskSide]; }, channels);
}

// Makes the folders that it needs.
inline std::string ScratchImage(const std::string& name, const Image& image) {
  std::filesystem::create_directories(std::filesystem::path(ScratchPath(name)).parent_path());
  WriteImage(ScratchPath(name), image);
  return ScratchPath(name);
}

}  // namespace caffe
