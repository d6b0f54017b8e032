#include "data/annotated/interpolation.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace caffe {
namespace {

// One of the source's rows, or columns, and its share in one of the result's.
struct Share {
  int place;
  float weight;
};

using Blend = std::vector<Share>;

// Keys's kernel, with the sharpness that OpenCV gives it.
double CubicWeight(double distance) {
  constexpr double kA = -0.75;
  const double x = std::abs(distance);
  return x <= 1 ? ((kA + 2) * x - (kA + 3)) * x * x + 1 : kA * (x - 1) * (x - 2) * (x - 2);
}

double LanczosWeight(double distance) {
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(M_PI * x) / (M_PI * x); };
  return sinc(distance) * sinc(distance / 4);
}

// For the result's pixel that covers [begin, end) of the source. Its weights have any sum.
Blend RawBlend(double begin, double end, ResizeParameter::Interp_mode mode) {
  if (mode == ResizeParameter::NEAREST) {
    return {{static_cast<int>(begin), 1}};
  }
  Blend blend;
  if (mode == ResizeParameter::AREA) {
    for (auto place = static_cast<int>(begin); place < end; ++place) {
      const double covered = std::min<double>(end, place + 1) - std::max<double>(begin, place);
      blend.push_back({place, static_cast<float>(covered)});
    }
    return blend;
  }
  const bool cubic = mode == ResizeParameter::CUBIC;
  const int reach = cubic ? 2 : 4;
  const double centre = (begin + end - 1) / 2;
  const auto before = static_cast<int>(std::floor(centre));
  for (int place = before - reach + 1; place <= before + reach; ++place) {
    const double weight = cubic ? CubicWeight(place - centre) : LanczosWeight(place - centre);
    blend.push_back({place, static_cast<float>(weight)});
  }
  return blend;
}

std::vector<Blend> BlendsFor(int source_size, int size, ResizeParameter::Interp_mode mode) {
  const double scale = 1 / (static_cast<double>(size) / source_size);
  std::vector<Blend> blends(size);
  for (int i = 0; i < size; ++i) {
    blends[i] = RawBlend(i * scale, (i + 1) * scale, mode);
    float total = 0;
    for (const Share& share : blends[i]) {
      total += share.weight;
    }
    for (Share& share : blends[i]) {
      share = {std::clamp(share.place, 0, source_size - 1), share.weight / total};
    }
  }
  return blends;
}

void BlendRows(const Image& image, const Blend& blend, float* __restrict sums) {
  const size_t size = image.row_size();
  std::fill_n(sums, size, 0);
  for (const Share& share : blend) {
    const uint8_t* const row = image.row(share.place);
    for (size_t i = 0; i < size; ++i) {
      sums[i] += share.weight * static_cast<float>(row[i]);
    }
  }
}

void BlendColumns(const float* row, const std::vector<Blend>& blends, ptrdiff_t channels,
                  uint8_t* __restrict out) {
  for (const Blend& blend : blends) {
    for (ptrdiff_t c = 0; c < channels; ++c) {
      float sum = 0.5;
      for (const Share& share : blend) {
        sum += share.weight * row[share.place * channels + c];
      }
      *out++ = static_cast<uint8_t>(std::clamp(sum, 0.0F, 255.0F));
    }
  }
}

}  // namespace

Image Interpolated(const Image& image, int height, int width, ResizeParameter::Interp_mode mode) {
  if (mode == ResizeParameter::LINEAR || (height == image.height && width == image.width)) {
    return Resize(image, height, width);
  }
  Image result(height, width, image.channels);
  const std::vector<Blend> rows = BlendsFor(image.height, height, mode);
  const std::vector<Blend> columns = BlendsFor(image.width, width, mode);
  std::vector<float> blended(image.row_size());
  for (int y = 0; y < height; ++y) {
    BlendRows(image, rows[y], blended.data());
    BlendColumns(blended.data(), columns, image.channels, result.row(y));
  }
  return result;
}

}  // namespace caffe
