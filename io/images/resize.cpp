// Rows are resized across, then blended down. The fixed-point steps are those that give OpenCV's
// results, and they keep the second pass in 16-bit lanes.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "io/image.hpp"

namespace caffe {
namespace {

constexpr float kWholeWeight = 1 << 11;

// The two source positions that an output position blends.
struct Taps {
  int first;
  int second;
  int16_t first_weight;
  int16_t second_weight;
};

// Beyond an edge both taps are the edge. OpenCV then gives all the weight to one only across rows.
std::vector<Taps> TapsFor(int source_size, int size, bool across) {
  const double scale = 1 / (static_cast<double>(size) / source_size);
  std::vector<Taps> taps(size);
  for (int i = 0; i < size; ++i) {
    const auto centre = static_cast<float>((i + 0.5) * scale - 0.5);
    const auto left = static_cast<int>(std::floor(centre));
    const int first = std::clamp(left, 0, source_size - 1);
    const int second = std::clamp(left + 1, 0, source_size - 1);
    const float share = across && first == second ? 0 : centre - static_cast<float>(left);
    taps[i] = {first, second, static_cast<int16_t>(std::lrint((1 - share) * kWholeWeight)),
               static_cast<int16_t>(std::lrint(share * kWholeWeight))};
  }
  return taps;
}

// kChannels is the number of channels, or 0 where that is known only at run time.
template <int kChannels>
void BlendAcross(const uint8_t* row, const std::vector<Taps>& columns, size_t channels,
                 int16_t* __restrict out) {
  const size_t step = kChannels > 0 ? kChannels : channels;
  for (const Taps& taps : columns) {
    const uint8_t* first = row + taps.first * step;
    const uint8_t* second = row + taps.second * step;
    for (size_t c = 0; c < step; ++c) {
      *out++ = (first[c] * taps.first_weight + second[c] * taps.second_weight) >> 4;
    }
  }
}

void BlendDown(const int16_t* first, const int16_t* second, Taps taps, size_t size,
               uint8_t* __restrict out) {
  for (size_t i = 0; i < size; ++i) {
    const auto upper = static_cast<int16_t>(first[i] * taps.first_weight >> 16);
    const auto lower = static_cast<int16_t>(second[i] * taps.second_weight >> 16);
    out[i] = static_cast<int16_t>(upper + lower + 2) >> 2;
  }
}

}  // namespace

Image Resize(const Image& image, int height, int width) {
  DOPPIO_REQUIRE(!image.pixels.empty() && height > 0 && width > 0,
                 "cannot resize an image of {} x {} to {} x {}.", image.height, image.width, height,
                 width);
  if (height == image.height && width == image.width) {
    return image;
  }
  Image resized(height, width, image.channels);
  const size_t size = resized.row_size();
  const std::vector<Taps> columns = TapsFor(image.width, width, /*across=*/true);
  const auto blend_across = image.channels == 3   ? BlendAcross<3>
                            : image.channels == 1 ? BlendAcross<1>
                                                  : BlendAcross<0>;
  // The last even and the last odd source row, so that two neighbours are always held together.
  std::vector<int16_t> held(2 * size);
  std::vector<int> held_rows = {-1, -1};
  const auto across = [&](int y) {
    int16_t* row = &held[y % 2 * size];
    if (std::exchange(held_rows[y % 2], y) != y) {
      blend_across(image.row(y), columns, image.channels, row);
    }
    return row;
  };
  int y = 0;
  for (const Taps& taps : TapsFor(image.height, height, /*across=*/false)) {
    BlendDown(across(taps.first), across(taps.second), taps, size, resized.row(y++));
  }
  return resized;
}

}  // namespace caffe
