// Kernels with a thread for each element of a batch of images.
#pragma once

#include "kernels/cuda/launch.hpp"

namespace caffe::kernels::cuda {

struct Pixel {
  int64_t item;
  int64_t channel;
  int64_t row;
  int64_t column;
};

// (N, C, H, W), with any strides.
template <typename T>
class Images {
 public:
  Images(const Context& context, const Tensor& x)
      : first_(Elements<T>(context, x)),
        steps_{x.strides()[0], x.strides()[1], x.strides()[2], x.strides()[3]} {}

  // In the item and the channel of `plane`.
  DOPPIO_PORTABLE T& operator()(const Pixel& plane, int64_t row, int64_t column) const {
    return first_[plane.item * steps_.item + plane.channel * steps_.channel + row * steps_.row +
                  column * steps_.column];
  }
  DOPPIO_PORTABLE T& operator[](const Pixel& at) const { return (*this)(at, at.row, at.column); }

 private:
  T* first_;
  Pixel steps_;
};

// Queues body(pixel) for each element of `shape`. Neighbouring threads get neighbouring channels.
template <typename Body>
void ForEachPixel(const Context& context, const Shape& shape, Body body) {
  const Pixel sizes = {shape[0], shape[1], shape[2], shape[3]};
  ForEach(context, shape.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    const int64_t place = i / sizes.channel;
    const int64_t line = place / sizes.column;
    body(Pixel{line / sizes.row, i % sizes.channel, line % sizes.row, place % sizes.column});
  });
}

inline Tensor EmptyImages(const Context& context, const Shape& shape, ElementType type) {
  return context.Empty(shape, type, Layout::kChannelsLast);
}

}  // namespace caffe::kernels::cuda
