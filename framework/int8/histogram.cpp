#include "framework/int8/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace caffe {
namespace {

// So that the product with the least scale of a filter is still a normal number.
constexpr double kLeastInputScale = 1e-15;

Quantization RoundingOfRange(double low, double high) {
  const double scale = std::max((high - low) / UINT8_MAX, kLeastInputScale);
  return {{static_cast<float>(scale)}, {static_cast<int32_t>(std::lrint(-low / scale))}, 0};
}

}  // namespace

void Histogram::Add(const float* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    least_ = std::min(least_, values[i]);
    greatest_ = std::max(greatest_, values[i]);
  }
  if (least_ == greatest_) {
    return;
  }
  WidenTo(std::max(-least_, greatest_));
  const double bins_per_unit = 1 / width_;
  for (int64_t i = 0; i < count; ++i) {
    const auto bin = static_cast<int>(values[i] * bins_per_unit + kBinsEachSide);
    counts_[bin] += values[i] != 0 ? 1 : 0;  // No rounding moves a 0.
  }
}

void Histogram::WidenTo(float magnitude) {
  const double needed = std::ldexp(2.0 / kBinsEachSide, std::ilogb(magnitude));
  if (needed <= width_) {
    return;
  }
  const std::vector<int64_t> narrow = std::exchange(counts_, std::vector<int64_t>(counts_.size()));
  for (int bin = 0; bin < 2 * kBinsEachSide; ++bin) {
    const double place = std::floor((bin - kBinsEachSide) * width_ / needed);
    counts_[static_cast<int>(place) + kBinsEachSide] += narrow[bin];
  }
  width_ = needed;
}

double Histogram::SquaredError(const Quantization& rounding) const {
  const double scale = rounding.scales[0];
  const double low = -rounding.zero_points[0] * scale;
  const double high = low + UINT8_MAX * scale;
  double sum = 0;
  for (int bin = 0; bin < 2 * kBinsEachSide; ++bin) {
    const double value = (bin - kBinsEachSide + 0.5) * width_;
    const double clipped = std::max({low - value, value - high, 0.0});
    // Rounding is taken at its mean, so that the bins' own spacing favours no scale.
    const double rounded = std::min(scale * scale / 12, value * value);
    sum += static_cast<double>(counts_[bin]) * std::max(clipped * clipped, rounded);
  }
  return sum;
}

Quantization Histogram::BestQuantization() const {
  if (least_ == greatest_) {
    return {{1}, {0}, 0};
  }
  constexpr int kCandidates = 96;
  constexpr double kRatio = 0.97;
  double low = least_;
  double high = greatest_;
  double least_error = SquaredError(RoundingOfRange(low, high));
  // One end at a time, and each twice, as the best place of one depends a little on the other.
  for (const bool upper : {true, false, true, false}) {
    double end = upper ? greatest_ : least_;
    for (int i = 0; i < kCandidates && end != 0; ++i, end *= kRatio) {
      const double error = SquaredError(RoundingOfRange(upper ? low : end, upper ? end : high));
      if (error < least_error) {
        least_error = error;
        (upper ? high : low) = end;
      }
    }
  }
  return RoundingOfRange(low, high);
}

}  // namespace caffe
