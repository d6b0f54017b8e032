#include "data/normalize.hpp"

#include <algorithm>
#include <type_traits>

#include "base/visit_type.hpp"

namespace caffe {
namespace {

// `step` is the distance between a row's pixels. As a constant, it lets the loops use vectors.
template <typename In, typename Out, typename Step>
void NormalizeRows(const Tensor& image, Step step, const Tensor& mean, Out scale, bool mirror,
                   const Tensor& out) {
  const auto row = [](auto* first, const Tensor& tensor, int64_t channel, int64_t y) {
    return first + channel * tensor.strides()[0] + y * tensor.strides()[1];
  };
  const In* const pixels = image.data<In>();
  const Out* const means = mean.data<Out>();
  Out* const results = out.data<Out>();
  const Shape& shape = out.shape();
  const int64_t width = shape[2];
  const bool one_mean = mean.strides()[2] == 0;
  for (int64_t channel = 0; channel < shape[0]; ++channel) {
    for (int64_t y = 0; y < shape[1]; ++y) {
      const In* __restrict from = row(pixels, image, channel, y);
      const Out* __restrict less = row(means, mean, channel, y);
      Out* __restrict to = row(results, out, channel, y);
      if (one_mean) {
        for (int64_t x = 0; x < width; ++x) {
          to[x] = (static_cast<Out>(from[x * step]) - less[0]) * scale;
        }
      } else {
        for (int64_t x = 0; x < width; ++x) {
          to[x] = (static_cast<Out>(from[x * step]) - less[x]) * scale;
        }
      }
      if (mirror) {
        std::reverse(to, to + width);
      }
    }
  }
}

template <typename In, typename Out>
void NormalizeAs(const Tensor& image, const Tensor& mean, Out scale, bool mirror,
                 const Tensor& out) {
  const int64_t step = image.strides()[2];
  if (step == 1) {
    NormalizeRows<In>(image, std::integral_constant<int64_t, 1>(), mean, scale, mirror, out);
  } else {
    NormalizeRows<In>(image, step, mean, scale, mirror, out);
  }
}

}  // namespace

void Normalize(const Tensor& image, const Tensor& mean, double scale, bool mirror,
               const Tensor& out) {
  VisitReal(out.type(), [&](auto zero) {
    using Out = decltype(zero);
    if (image.type() == ElementType::kUint8) {
      NormalizeAs<uint8_t, Out>(image, mean, scale, mirror, out);
    } else {
      const Tensor real = image.type() == out.type() ? image : image.To(out.type());
      NormalizeAs<Out, Out>(real, mean, scale, mirror, out);
    }
  });
}

}  // namespace caffe
