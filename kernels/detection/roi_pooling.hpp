// Regions of a feature map, each pooled to one grid of bins.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

struct RoiGrid {
  enum Method {
    kMax,                // The largest of the cells that a bin touches.
    kAlign,              // The mean of bilinear samples.
    kPositionSensitive,  // The mean of the cells that a bin touches, in channels of its own.
  };

  // How many channels of the map give one of the result.
  int64_t fan_in() const { return method == kPositionSensitive ? height * width : 1; }

  Method method;
  int64_t height;
  int64_t width;
  float scale;  // From the regions' pixels to the map's cells.

  // For kAlign.
  int64_t samples;  // Along each side of a bin; if not above 0, as many as it is cells long.
  bool half_cell;   // A cell's value lies at its middle, and a region may be less than a cell.
};

// x: (N, C, H, W), regions: (R, 5) of image, xmin, ymin, xmax, ymax
// -> (R, C / fan_in, height, width). A bin outside the map gives 0. Throws on a region that names
// no image, or whose corners are not numbers.
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& regions, const RoiGrid&)>
    RoiPool;

// In x.
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& regions, const RoiGrid&,
                     const Tensor& dy)>
    RoiPoolGradient;

}  // namespace kernels
}  // namespace caffe
