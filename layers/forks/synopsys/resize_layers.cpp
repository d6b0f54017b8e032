#include "layers/forks/synopsys/resize_layers.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/indexing/gather.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/resampling.hpp"
#include "layers/forks/synopsys/data_format.hpp"

namespace caffe {
namespace {

using kernels::Interpolation;

int64_t ResizedLength(const char* name, bool has_output, int output, int64_t input, float scale) {
  constexpr double kLongest = 1 << 24;  // Up to here a float holds every position.
  const double length = has_output ? output : double{std::floor(static_cast<float>(input) * scale)};
  DOPPIO_REQUIRE(length >= 1 && length <= kLongest,
                 "output_{0} or scale_{0} gives a {0} of {1}, which must be from 1 to {2}.", name,
                 length, kLongest);
  return static_cast<int64_t>(length);
}

template <typename Options>
Shape ResizedSize(const Options& param, const Shape& images) {
  DOPPIO_REQUIRE(!param.align_corners() || !param.half_pixel_centers(),
                 "it has both align_corners and half_pixel_centers. Use one.");
  return {ResizedLength("height", param.has_output_height(), param.output_height(), images[2],
                        param.scale_height()),
          ResizedLength("width", param.has_output_width(), param.output_width(), images[3],
                        param.scale_width())};
}

// Whether those are the positions of Interpolation::kNearest.
bool AreEvenlySpread(const std::vector<int64_t>& positions, int64_t inputs) {
  const auto outputs = static_cast<int64_t>(positions.size());
  int64_t i = 0;
  return std::all_of(positions.begin(), positions.end(),
                     [&](int64_t position) { return position == i++ * inputs / outputs; });
}

graph::Value TakeAlong(graph::Value images, int axis, const std::vector<int64_t>& positions) {
  const Shape swapped = Shape{0, 1, 2, 3}.With(0, axis).With(axis, 0);
  const Tensor indices = Tensor::FromVector({static_cast<int64_t>(positions.size())}, positions);
  const graph::Value taken =
      graph::Gather(graph::Transpose(images, swapped), graph::Constant(images, indices));
  return graph::Transpose(taken, swapped);
}

}  // namespace

inline namespace doppio {

std::vector<int64_t> NearestNeighbors(const ResizeNearestNeighborParameter& param, int64_t inputs,
                                      int64_t outputs) {
  const int64_t ends = param.align_corners() && outputs > 1 ? 1 : 0;
  const float step = static_cast<float>(inputs - ends) / static_cast<float>(outputs - ends);
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < outputs; ++i) {
    const float place = (static_cast<float>(i) + (param.half_pixel_centers() ? 0.5F : 0)) * step;
    const float whole = param.align_corners() ? std::round(place) : std::floor(place);
    positions.push_back(std::min(static_cast<int64_t>(whole), inputs - 1));
  }
  return positions;
}

}  // namespace doppio

template <typename Dtype>
void ResizeBilinearLayer<Dtype>::Lower(Lowering& g) {
  const ResizeBilinearParameter& param = this->layer_param_.resize_bilinear_param();
  const DataFormat format(param.data_format());
  graph::Value x = format.ToImages(g.bottom(0));
  const Shape size = ResizedSize(param, x.shape());
  Interpolation how = Interpolation::kLinearAsymmetric;
  if (param.align_corners()) {
    how = Interpolation::kLinearAlignCorners;
  } else if (param.half_pixel_centers()) {
    how = Interpolation::kLinearHalfPixel;
  }
  if (param.pytorch_half_pixel()) {
    DOPPIO_REQUIRE(how == Interpolation::kLinearAsymmetric,
                   "pytorch_half_pixel takes neither align_corners nor half_pixel_centers.");
    how = Interpolation::kLinearHalfPixel;
    for (const int axis : {2, 3}) {
      x = size[axis - 2] == 1 ? graph::Slice(x, axis, 0, 1) : x;
    }
  }
  g.set_top(0, format.FromImages(graph::Resize(x, size, how)));
}

template <typename Dtype>
void ResizeNearestNeighborLayer<Dtype>::Lower(Lowering& g) {
  const ResizeNearestNeighborParameter& param = this->layer_param_.resize_nearest_neighbor_param();
  const DataFormat format(param.data_format());
  const graph::Value x = format.ToImages(g.bottom(0));
  const Shape size = ResizedSize(param, x.shape());
  const std::vector<int64_t> rows = NearestNeighbors(param, x.size(2), size[0]);
  const std::vector<int64_t> columns = NearestNeighbors(param, x.size(3), size[1]);
  const bool even = AreEvenlySpread(rows, x.size(2)) && AreEvenlySpread(columns, x.size(3));
  g.set_top(0, format.FromImages(even ? graph::Resize(x, size, Interpolation::kNearest)
                                      : TakeAlong(TakeAlong(x, 2, rows), 3, columns)));
}

DOPPIO_LAYER(ResizeBilinear, kTuned, LayerKind::kPerItem);
DOPPIO_LAYER(ResizeNearestNeighbor, kTuned, LayerKind::kPerItem);

}  // namespace caffe
