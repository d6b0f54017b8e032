// Cutting a matrix product into tasks for the threads.
#pragma once

#include <cstdint>

#include "kernels/cpu/partition.hpp"
#include "kernels/cpu/product/matrix_product.hpp"

namespace caffe::kernels::cpu {

// A packed block of b stays in the second-level cache, beside the next one, while rows of a pass.
constexpr int64_t kBlockFloats = 32 * 1024;
constexpr int64_t kMostBlockColumns = 1024;
constexpr int64_t kBlockRows = 768;
// A deeper product is summed in several layers.
constexpr int64_t kMostLayerDepth = 256 * kMostDepth;

// How many pieces each dimension is cut into, one piece of the whole for each thread.
struct Grid {
  int rows = 1;
  int columns = 1;
  int depth = 1;
};

// A part of the result, over a range of the depth.
struct Task {
  Span rows;
  Span columns;
  Span depth;
  int layer;  // Which piece of the depth that is.
};

// The tasks of a product: each cell of the grid is cut into the same number.
class Tasks {
 public:
  Tasks(const MatrixView& a, const RightFactor& b, Order order);

  int threads() const { return grid_.rows * grid_.columns * grid_.depth; }
  // The pieces of the depth, which are summed apart: the grid's, or more in a very deep product.
  int layers() const { return layers_; }
  int64_t count() const { return int64_t{layers_} * grid_.rows * grid_.columns * down_ * across_; }
  int64_t block_depth() const { return block_depth_; }

  // Of any task.
  int64_t most_rows() const { return most_rows_; }
  int64_t most_columns() const { return most_columns_; }

  // Empty past the last.
  Task At(int64_t index) const;

 private:
  Task whole_;
  int64_t height_;  // Of a tile.
  int64_t width_;
  Grid grid_;
  int layers_;
  int64_t block_depth_;
  int64_t down_;
  int64_t across_;
  int64_t most_rows_;
  int64_t most_columns_;
};

}  // namespace caffe::kernels::cpu
