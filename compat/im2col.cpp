#include "compat/im2col.hpp"

#include "base/check.hpp"
#include "framework/caffe.hpp"
#include "kernels/convolution.hpp"

namespace caffe {
namespace {

struct Patches {
  // (1, C, size...).
  Shape image;
  kernels::ConvolutionGeometry geometry;

  Shape Columns() const {
    for (int axis = 0; axis < geometry.kernel.rank(); ++axis) {
      DOPPIO_REQUIRE(geometry.stride[axis] > 0, "the stride is {}, but must be at least 1.",
                     geometry.stride);
    }
    return Shape{1, image[1] * geometry.kernel.count()}.Append(geometry.OutputSize(image.Sub(2)));
  }

  template <typename Dtype>
  void Unfold(const Dtype* pixels, Dtype* columns) const {
    const Tensor result = Over(columns, Columns());
    result.CopyFrom(kernels::Unfold(Caffe::context(result.type()), geometry, Over(pixels, image)));
  }

  template <typename Dtype>
  void Fold(const Dtype* columns, Dtype* pixels) const {
    const Tensor result = Over(pixels, image);
    result.CopyFrom(
        kernels::Fold(Caffe::context(result.type()), geometry, Over(columns, Columns()), image));
  }

  template <typename Dtype>
  static Tensor Over(const Dtype* memory, const Shape& shape) {
    return Tensor::Borrow(const_cast<Dtype*>(memory), shape, ElementTypeOf<Dtype>());
  }
};

Patches PatchesOf(int axes, const int* image, const int* kernel, const int* pad, const int* stride,
                  const int* dilation) {
  const auto spatial = [&](const int* sizes) { return Shape(sizes, sizes + axes); };
  return {Shape{1, image[0]}.Append(spatial(image + 1)),
          {spatial(kernel), spatial(stride), spatial(pad), spatial(dilation)}};
}

}  // namespace

template <typename Dtype>
void im2col_cpu(const Dtype* data_im, int channels, int height, int width, int kernel_h,
                int kernel_w, int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h,
                int dilation_w, Dtype* data_col) {
  const Patches patches = {
      {1, channels, height, width},
      {{kernel_h, kernel_w}, {stride_h, stride_w}, {pad_h, pad_w}, {dilation_h, dilation_w}}};
  patches.Unfold(data_im, data_col);
}

template <typename Dtype>
void col2im_cpu(const Dtype* data_col, int channels, int height, int width, int kernel_h,
                int kernel_w, int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h,
                int dilation_w, Dtype* data_im) {
  const Patches patches = {
      {1, channels, height, width},
      {{kernel_h, kernel_w}, {stride_h, stride_w}, {pad_h, pad_w}, {dilation_h, dilation_w}}};
  patches.Fold(data_col, data_im);
}

template <typename Dtype>
void im2col_nd_cpu(const Dtype* data_im, int num_spatial_axes, const int* im_shape,
                   const int* col_shape, const int* kernel_shape, const int* pad, const int* stride,
                   const int* dilation, Dtype* data_col) {
  PatchesOf(num_spatial_axes, im_shape, kernel_shape, pad, stride, dilation)
      .Unfold(data_im, data_col);
}

template <typename Dtype>
void col2im_nd_cpu(const Dtype* data_col, int num_spatial_axes, const int* im_shape,
                   const int* col_shape, const int* kernel_shape, const int* pad, const int* stride,
                   const int* dilation, Dtype* data_im) {
  PatchesOf(num_spatial_axes, im_shape, kernel_shape, pad, stride, dilation)
      .Fold(data_col, data_im);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DOPPIO_INSTANTIATE_PATCHES(name, T)                                                      \
  template void name##_cpu(const T*, int, int, int, int, int, int, int, int, int, int, int, T*); \
  template void name##_nd_cpu(const T*, int, const int*, const int*, const int*, const int*,     \
                              const int*, const int*, T*)
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE_PATCHES(im2col, float);
DOPPIO_INSTANTIATE_PATCHES(im2col, double);
DOPPIO_INSTANTIATE_PATCHES(col2im, float);
DOPPIO_INSTANTIATE_PATCHES(col2im, double);

}  // namespace caffe
