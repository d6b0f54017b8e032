#include "kernels/detection/priors.hpp"

#include <algorithm>

namespace caffe::kernels {
namespace reference {
namespace {

Box PriorOfCell(const PriorGrid& grid, const CellPrior& prior, int64_t row, int64_t column) {
  const Box pixels = BoxAround((static_cast<float>(column) + prior.offset_x) * grid.step_x,
                               (static_cast<float>(row) + prior.offset_y) * grid.step_y,
                               prior.width, prior.height);
  const Box box = RelativeTo(pixels, {0, 0, grid.image_width, grid.image_height});
  return grid.clip ? Clipped(box, kWholeImageBox) : box;
}

Tensor PriorBoxes(const Context& context, const PriorGrid& grid, ElementType type) {
  const int64_t length = grid.rows * grid.columns * static_cast<int64_t>(grid.cell.size()) * 4;
  const Tensor priors = context.Empty({1, 2, length}, ElementType::kFloat32);
  float* corners = priors.data<float>();
  float* variances = corners + length;
  for (int64_t row = 0; row < grid.rows; ++row) {
    for (int64_t column = 0; column < grid.columns; ++column) {
      for (const CellPrior& prior : grid.cell) {
        corners = std::copy_n(PriorOfCell(grid, prior, row, column).corners().begin(), 4, corners);
        variances = std::copy_n(grid.variances.begin(), 4, variances);
      }
    }
  }
  return priors.To(type);
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(PriorBoxes);

}  // namespace caffe::kernels
