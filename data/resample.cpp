// Each row of the result is blended down first, in a vector loop, which leaves less to go across.
#include "data/resample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace caffe {
namespace {

// The source positions that an output position blends.
struct Footprint {
  int64_t first;
  std::vector<float> weights;
};

// The triangle, or Keys' cubic with a = -0.5.
double FilterAt(double distance, ResampleFilter filter) {
  if (filter == ResampleFilter::kBilinear) {
    return std::max(1 - distance, 0.0);
  }
  const double rest = std::max(2 - distance, 0.0);
  return distance < 1 ? 1 + distance * distance * (1.5 * distance - 2.5)
                      : 0.5 * (1 - distance) * rest * rest;
}

std::vector<Footprint> Footprints(int64_t source_size, int size, ResampleFilter filter) {
  const double step = static_cast<double>(source_size) / size;
  const double stretch = std::max(step, 1.0);
  const double radius = filter == ResampleFilter::kBicubic ? 2 * stretch : stretch;
  std::vector<Footprint> footprints(size);
  for (int i = 0; i < size; ++i) {
    auto& [first, weights] = footprints[i];
    const double centre = (i + 0.5) * step;
    first = std::max<int64_t>(std::llround(centre - radius), 0);
    const int64_t end = std::min<int64_t>(std::llround(centre + radius), source_size);
    for (int64_t at = first; at < end; ++at) {
      weights.push_back(FilterAt(std::abs(at + 0.5 - centre) / stretch, filter));
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (float& weight : weights) {
      weight /= sum;
    }
  }
  return footprints;
}

void BlendRows(const uint8_t* pixels, int64_t row_stride, const Footprint& rows, size_t size,
               float* __restrict blended) {
  std::fill_n(blended, size, 0);
  int64_t y = rows.first;
  for (const float weight : rows.weights) {
    const uint8_t* const row = pixels + y++ * row_stride;
    for (size_t i = 0; i < size; ++i) {
      blended[i] += weight * static_cast<float>(row[i]);
    }
  }
}

void BlendColumns(const float* row, const std::vector<Footprint>& columns, int channels,
                  uint8_t* __restrict out) {
  for (const auto& [first, weights] : columns) {
    for (int channel = 0; channel < channels; ++channel) {
      float sum = 0.5;
      for (size_t i = 0; i < weights.size(); ++i) {
        sum += weights[i] * row[(first + i) * channels + channel];
      }
      *out++ = static_cast<uint8_t>(std::clamp(static_cast<int>(sum), 0, 255));
    }
  }
}

// (H, W, C), with no gaps within a row.
Tensor RowsOfPixels(const Tensor& tensor) {
  const Tensor pixels = tensor.Permute({1, 2, 0});
  return pixels.Slice(0, 0, 1).Is(Layout::kPlain) ? pixels : pixels.Clone();
}

}  // namespace

Image Resample(const Tensor& tensor, int height, int width, ResampleFilter filter) {
  const Tensor source = RowsOfPixels(tensor);
  Image image(height, width, static_cast<int>(source.size(2)));
  const std::vector<Footprint> columns = Footprints(source.size(1), width, filter);
  std::vector<float> blended(source.size(1) * image.channels);
  int y = 0;
  for (const Footprint& rows : Footprints(source.size(0), height, filter)) {
    BlendRows(source.data<uint8_t>(), source.strides()[0], rows, blended.size(), blended.data());
    BlendColumns(blended.data(), columns, image.channels, image.row(y++));
  }
  return image;
}

}  // namespace caffe
