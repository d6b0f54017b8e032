#include "kernels/cuda/images.hpp"
#include "kernels/cuda/indices.hpp"
#include "kernels/reference/blend.hpp"
#include "kernels/resampling.hpp"

namespace caffe::kernels::cuda {
namespace {

struct ResampledAxis {
  DOPPIO_PORTABLE Blend At(int64_t output) const { return BlendAt(how, output, inputs, outputs); }

  // Calls visit(output, its share) for each output that reads `input`.
  template <typename Visitor>
  DOPPIO_ON_GPU void ForReaders(int64_t input, Visitor visit) const {
    int64_t first = 0;
    for (int64_t last = outputs; first < last;) {
      const int64_t middle = (first + last) / 2;
      At(middle).high < input ? first = middle + 1 : last = middle;
    }
    for (int64_t output = first; output < outputs && At(output).low <= input; ++output) {
      const Blend blend = At(output);
      const double share =
          (blend.low == input ? 1 - blend.share : 0) + (blend.high == input ? blend.share : 0);
      if (share != 0) {
        visit(output, share);
      }
    }
  }

  Interpolation how;
  int64_t inputs;
  int64_t outputs;
};

template <typename T>
DOPPIO_PORTABLE T Mixed(T low, T high, T share) {
  return share == 0 ? low : (1 - share) * low + share * high;
}

template <typename T>
Tensor Resample(const Context& context, Interpolation how, const Tensor& x, const Shape& shape) {
  Tensor y = EmptyImages(context, shape, x.type());
  const ResampledAxis rows = {how, x.height(), shape[2]};
  const ResampledAxis columns = {how, x.width(), shape[3]};
  const Images<T> from(context, x);
  const Images<T> to(context, y);
  ForEachPixel(context, shape, [=] DOPPIO_ON_GPU(const Pixel& at) {
    const Blend down = rows.At(at.row);
    const Blend across = columns.At(at.column);
    const auto in_column = [&](int64_t column) {
      return Mixed<T>(from(at, down.low, column), from(at, down.high, column), down.share);
    };
    to[at] = Mixed<T>(in_column(across.low), in_column(across.high), across.share);
  });
  return y;
}

template <typename T>
Tensor ResampleGradient(const Context& context, Interpolation how, const Tensor& dy,
                        const Shape& shape) {
  Tensor dx = EmptyImages(context, shape, dy.type());
  const ResampledAxis rows = {how, shape[2], dy.height()};
  const ResampledAxis columns = {how, shape[3], dy.width()};
  const Images<T> from(context, dy);
  const Images<T> to(context, dx);
  ForEachPixel(context, shape, [=] DOPPIO_ON_GPU(const Pixel& at) {
    double sum = 0;
    rows.ForReaders(at.row, [&](int64_t row, T down) {
      columns.ForReaders(at.column, [&](int64_t column, T across) {
        sum += down * across * from(at, row, column);
      });
    });
    to[at] = sum;
  });
  return dx;
}

// A thread takes a whole channel, so that the last of several with one position stays.
template <typename T>
Tensor PlacePixels(const Context& context, const Tensor& any_x, const Tensor& positions,
                   const Shape& shape) {
  const Tensor x = context.Plain(any_x);
  const Tensor values = context.Plain(positions);
  const auto places = IndicesIn<T>(context, values, shape.count(2), Fault::kPosition);
  Tensor y = context.Zeros(shape, x.type());
  const int64_t pixels = x.shape().count(2);
  const T* const from = Elements<T>(context, x);
  T* const to = Elements<T>(context, y);
  ForEach(context, shape.count(0, 2), [=] DOPPIO_ON_GPU(int64_t plane) {
    for (int64_t i = plane * pixels; i < (plane + 1) * pixels; ++i) {
      if (const int64_t place = places[i]; place >= 0) {
        to[plane * places.bound + place] = from[i];
      }
    }
  });
  return y;
}

template <typename T>
Tensor TakePixels(const Context& context, const Tensor& any_y, const Tensor& positions) {
  const Tensor y = context.Plain(any_y);
  const Tensor values = context.Plain(positions);
  const auto places = IndicesIn<T>(context, values, y.shape().count(2), Fault::kPosition);
  Tensor x = context.Empty(positions.shape(), y.type());
  const int64_t pixels = x.shape().count(2);
  const T* const from = Elements<T>(context, y);
  T* const to = Elements<T>(context, x);
  ForEach(context, x.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    const int64_t place = places[i];
    to[i] = place >= 0 ? from[i / pixels * places.bound + place] : 0;
  });
  return x;
}

}  // namespace

DOPPIO_CUDA_KERNEL(Resample);
DOPPIO_CUDA_KERNEL(ResampleGradient);
DOPPIO_CUDA_KERNEL(PlacePixels);
DOPPIO_CUDA_KERNEL(TakePixels);

}  // namespace caffe::kernels::cuda
