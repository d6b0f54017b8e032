// Where the bins of a region lie. Each method's bins are products of rows and columns.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/detection/roi_pooling.hpp"

namespace caffe::kernels::reference {

// The cells of a bin along one axis, from `first` on, with the share of each in a mean.
struct BinSpan {
  int64_t first = 0;
  std::vector<double> weights;
};

struct RegionBins {
  int64_t image;
  std::vector<BinSpan> rows;
  std::vector<BinSpan> columns;
};

// For each of the (R, 5) `regions` of a map of (N, C, H, W).
std::vector<RegionBins> BinsOf(const Tensor& regions, const RoiGrid& grid, const Shape& map);

}  // namespace caffe::kernels::reference
