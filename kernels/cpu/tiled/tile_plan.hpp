#pragma once

#include "kernels/cpu/image_rows.hpp"
#include "kernels/pooling.hpp"

namespace caffe::kernels::cpu {

// Cuts the work of a convolution, and of windows that slide over its result, into tiles. A tile is
// a part of the windows' result, whose input fits the second-level cache.
//
// A thread's tiles follow each other down the image, so it keeps the rows that two of them share.
// Threads divide a large image by rows, as the kernels around them do. In a small one they would
// compute too many rows twice, so there they divide the channels.
class TilePlan {
 public:
  // `between` is the shape of the convolution's result.
  TilePlan(const Shape& between, const PoolingGeometry& windows);

  int threads() const { return threads_; }
  int64_t count() const { return images_ * bands_ * blocks_ * steps_; }
  ImagePart At(int64_t index) const;
  // Those that the windows of these rows read.
  Span InputRows(Span rows) const;

  // The layout of a tile's input, in floats. Its columns have margins, for the padding.
  Span columns() const { return columns_; }
  int64_t pixel_pitch() const { return pixel_pitch_; }
  int64_t row_pitch() const { return columns_.size() * pixel_pitch_; }
  int64_t most_input_rows() const { return most_input_rows_; }

 private:
  void DivideAmongThreads();
  Span Block(int64_t index) const;

  PoolingAxis rows_;
  Span columns_;
  int64_t images_;
  int64_t channels_;
  int64_t panels_;  // A few last channels go with the panel before them.
  int threads_;
  int64_t bands_;   // Of the rows of an image.
  int64_t blocks_;  // Of the channels.
  int64_t steps_;   // Down a band.
  int64_t pixel_pitch_;
  int64_t most_input_rows_;
};

}  // namespace caffe::kernels::cpu
