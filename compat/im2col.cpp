#include "compat/im2col.hpp"

#include "base/check.hpp"
#include "framework/caffe.hpp"
#include "kernels/convolution.hpp"

namespace caffe {
namespace {

struct Patches {
  Device* device;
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
    result.CopyFrom(
        kernels::Unfold(Caffe::context(result.type(), device), geometry, Over(pixels, image)));
  }

  template <typename Dtype>
  void Fold(const Dtype* columns, Dtype* pixels) const {
    const Tensor result = Over(pixels, image);
    result.CopyFrom(kernels::Fold(Caffe::context(result.type(), device), geometry,
                                  Over(columns, Columns()), image));
  }

  template <typename T>
  Tensor Over(const T* memory, const Shape& shape) const {
    return Tensor::Borrow(const_cast<T*>(memory), shape, ElementTypeOf<T>()).BorrowedFrom(device);
  }
};

Patches PatchesOf(Device* device, int axes, const int* image, const int* kernel, const int* pad,
                  const int* stride, const int* dilation) {
  Patches patches = {device, {1}, {}};
  const auto read = [&](const int* sizes, int count) {
    return Shape(patches.Over(sizes, {count}).ToVector<int>());
  };
  patches.image.Append(read(image, axes + 1));
  patches.geometry = {read(kernel, axes), read(stride, axes), read(pad, axes),
                      read(dilation, axes)};
  return patches;
}

Device* ThreadsGpu() { return &Device::Open(Caffe::device_id()); }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `from` and `to` are the names of parameters.
#define DOPPIO_PATCHES_2D(name, operation, from, to, device)                                     \
  template <typename Dtype>                                                                      \
  void name(const Dtype* from, int channels, int height, int width, int kernel_h, int kernel_w,  \
            int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h, int dilation_w,    \
            Dtype* to) {                                                                         \
    const Patches patches = {                                                                    \
        device,                                                                                  \
        {1, channels, height, width},                                                            \
        {{kernel_h, kernel_w}, {stride_h, stride_w}, {pad_h, pad_w}, {dilation_h, dilation_w}}}; \
    patches.operation(from, to);                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_PATCHES_2D(im2col_cpu, Unfold, data_im, data_col, nullptr)
DOPPIO_PATCHES_2D(col2im_cpu, Fold, data_col, data_im, nullptr)
DOPPIO_PATCHES_2D(im2col_gpu, Unfold, data_im, data_col, ThreadsGpu())
DOPPIO_PATCHES_2D(col2im_gpu, Fold, data_col, data_im, ThreadsGpu())

template <typename Dtype>
void im2col_nd_cpu(const Dtype* data_im, int num_spatial_axes, const int* im_shape,
                   const int* col_shape, const int* kernel_shape, const int* pad, const int* stride,
                   const int* dilation, Dtype* data_col) {
  PatchesOf(nullptr, num_spatial_axes, im_shape, kernel_shape, pad, stride, dilation)
      .Unfold(data_im, data_col);
}

template <typename Dtype>
void col2im_nd_cpu(const Dtype* data_col, int num_spatial_axes, const int* im_shape,
                   const int* col_shape, const int* kernel_shape, const int* pad, const int* stride,
                   const int* dilation, Dtype* data_im) {
  PatchesOf(nullptr, num_spatial_axes, im_shape, kernel_shape, pad, stride, dilation)
      .Fold(data_col, data_im);
}

template <typename Dtype>
void im2col_nd_gpu(const Dtype* data_im, int num_spatial_axes, int unused_count,
                   const int* im_shape, const int* col_shape, const int* kernel_shape,
                   const int* pad, const int* stride, const int* dilation, Dtype* data_col) {
  PatchesOf(ThreadsGpu(), num_spatial_axes, im_shape, kernel_shape, pad, stride, dilation)
      .Unfold(data_im, data_col);
}

template <typename Dtype>
void col2im_nd_gpu(const Dtype* data_col, int num_spatial_axes, int unused_count,
                   const int* im_shape, const int* col_shape, const int* kernel_shape,
                   const int* pad, const int* stride, const int* dilation, Dtype* data_im) {
  PatchesOf(ThreadsGpu(), num_spatial_axes, im_shape, kernel_shape, pad, stride, dilation)
      .Fold(data_col, data_im);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DOPPIO_INSTANTIATE_PATCHES(name, T)             \
  template decltype(name##_cpu<T>) name##_cpu<T>;       \
  template decltype(name##_gpu<T>) name##_gpu<T>;       \
  template decltype(name##_nd_cpu<T>) name##_nd_cpu<T>; \
  template decltype(name##_nd_gpu<T>) name##_nd_gpu<T>
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE_PATCHES(im2col, float);
DOPPIO_INSTANTIATE_PATCHES(im2col, double);
DOPPIO_INSTANTIATE_PATCHES(col2im, float);
DOPPIO_INSTANTIATE_PATCHES(col2im, double);

}  // namespace caffe
