#include "report/review/input_viewer.hpp"

#include <algorithm>
#include <cmath>

#include "data/transformation.hpp"
#include "framework/layer_kinds.hpp"

namespace caffe {
namespace {

// The mean of each element of an item. A mean image is cut at its centre, as the items were.
std::vector<float> MeansOfItem(const LayerParameter& source, const Shape& item) {
  TransformationParameter only_mean;
  *only_mean.mutable_mean_value() = source.transform_param().mean_value();
  if (source.transform_param().has_mean_file()) {
    only_mean.set_mean_file(source.transform_param().mean_file());
  }
  const Tensor mean =
      Transformation(only_mean, TEST, ElementType::kFloat32, source.source_location().file())
          .mean();
  const std::vector<float> values = mean.ToVector<float>();
  const auto place = [&](int axis, int64_t index) {
    return std::clamp<int64_t>(index + (mean.size(axis) - item[axis]) / 2, 0, mean.size(axis) - 1);
  };
  std::vector<float> means;
  for (int64_t c = 0; c < item[0]; ++c) {
    for (int64_t y = 0; y < item[1]; ++y) {
      for (int64_t x = 0; x < item[2]; ++x) {
        means.push_back(
            values[(place(0, c) * mean.size(1) + place(1, y)) * mean.size(2) + place(2, x)]);
      }
    }
  }
  return means;
}

}  // namespace

bool InputViewer::CanShow(const Shape& item) {
  return item.rank() == 3 && (item[0] == 1 || item[0] == 3) && item[1] > 1 && item[2] > 1;
}

InputViewer::InputViewer(const LayerParameter& source, const Shape& item)
    : shape_(item),
      rgb_(source.transform_param().rgb()),
      from_bytes_(IsKind(source, LayerKind::kImageSource) && !source.has_window_data_param()),
      means_(MeansOfItem(source, item)) {
  const TransformationParameter& transform = source.transform_param();
  const auto& deviations = transform.std_value();
  for (int c = 0; c < item[0]; ++c) {
    factors_.push_back((deviations.empty() ? 1 : deviations[c % deviations.size()]) /
                       transform.scale());
  }
}

Image InputViewer::Show(const float* item) const {
  const int64_t channels = shape_[0];
  const int64_t area = shape_.count(1);
  std::vector<float> pixels(means_.size());
  for (size_t i = 0; i < pixels.size(); ++i) {
    const float pixel = item[i] * factors_[i / area] + means_[i];
    pixels[i] = std::isfinite(pixel) ? pixel : 0;
  }
  const auto [least, most] = std::minmax_element(pixels.begin(), pixels.end());
  const bool stretched = !from_bytes_ || *least < -1 || *most > 256;
  const double black = stretched ? *least : 0;
  const double gain = stretched && *most > *least ? 255 / (*most - black) : 1;
  Image image(shape_[1], shape_[2], channels);
  for (size_t i = 0; i < pixels.size(); ++i) {
    const int64_t channel = rgb_ ? channels - 1 - i / area : i / area;
    image.pixels[i % area * channels + channel] =
        std::lround(std::clamp((pixels[i] - black) * gain, 0.0, 255.0));
  }
  return image;
}

}  // namespace caffe
