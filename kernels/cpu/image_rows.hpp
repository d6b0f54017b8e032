// Parts of images with adjacent channels, for loops that one thread runs on what is in its cache.
#pragma once

#include "kernels/cpu/finish.hpp"

namespace caffe::kernels::cpu {

// The loops over windows may work out this many neighbours at once, also at the end of a row.
constexpr int64_t kWindowsAtOnce = 8;

// Whole rows of one image of a batch.
struct ImagePart {
  int64_t image;
  Span rows;
  Span channels;
};

// What the windows of an ImagePart read. Distances are in elements.
struct ImageRows {
  const void* data;  // At the first of the rows, column 0, and the part's first channel.
  bool is_narrow;    // In bfloat16, or else in float32.
  Span rows;
  Span columns;  // Any of them that are outside the image hold zeros.
  int64_t row_pitch;
  int64_t pixel_pitch;
};

// Where the results of windows go.
struct ResultImages {
  // y: (N, C, H, W), the tensor that `finish` fills.
  ResultImages(const Finish& finish, const Tensor& y)
      : finish(finish),
        width(y.size(3)),
        image_pitch(y.strides()[0]),
        row_pitch(y.strides()[2]),
        pixel_pitch(y.strides()[3]) {}

  Finish finish;
  int64_t width;
  int64_t image_pitch;
  int64_t row_pitch;
  int64_t pixel_pitch;
};

// Gathers the values of as many pixels as a Finish takes at once, and finishes them.
class PixelBuffer {
 public:
  static constexpr int64_t kMostChannels = kMostSums / kWindowsAtOnce;

  PixelBuffer(const ResultImages& y, int64_t image, Span channels)
      : y_(y),
        finish_(y.finish.At(channels.begin, image * y.image_pitch + channels.begin)),
        channels_(channels.size()),
        pitch_(RoundUp(channels_, 16)) {}

  int64_t pitch() const { return pitch_; }

  // Room for kWindowsAtOnce pixels from this one on. Those past the end of the row are dropped.
  float* Next(int64_t row, int64_t column) {
    if ((count_ + kWindowsAtOnce) * pitch_ > kMostSums) {
      Flush();
    }
    const int64_t first = count_;
    for (int64_t i = 0; i < kWindowsAtOnce; ++i) {
      offsets_[first + i] = row * y_.row_pitch + (column + i) * y_.pixel_pitch;
    }
    count_ += std::min(kWindowsAtOnce, y_.width - column);
    FetchResults(finish_, offsets_ + first, count_ - first, {0, channels_});
    return values_ + first * pitch_;
  }

  void Flush() {
    FinishSums(finish_, {values_, pitch_, count_, channels_, offsets_});
    count_ = 0;
  }

 private:
  const ResultImages& y_;
  Finish finish_;
  int64_t channels_;
  int64_t pitch_;
  int64_t count_ = 0;
  int64_t offsets_[kMostSums / 16];
  alignas(64) float values_[kMostSums];
};

}  // namespace caffe::kernels::cpu
