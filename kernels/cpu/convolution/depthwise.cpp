#include "kernels/cpu/convolution/depthwise.hpp"

#include <algorithm>

#include "kernels/cpu/convolution/depthwise_rows.hpp"
#include "kernels/cpu/convolution/images.hpp"
#include "kernels/cpu/storage.hpp"
#include "kernels/cpu/task_queue.hpp"

namespace caffe::kernels::cpu {

DepthwiseFilters::DepthwiseFilters(const Context& context, const Placement& placement,
                                   const Tensor& any_weights)
    : weights(AsImages(WithAdjacentChannels(context, any_weights.SwapAxes(0, 1)))) {
  const int last = placement.first.rank() - 1;
  rows = {last == 0 ? 0 : placement.first[0], placement.stride[0], placement.gap[0],
          weights.size(2), weights.strides()[2]};
  columns = {placement.first[last], placement.stride[last], placement.gap[last], weights.size(3),
             weights.strides()[3]};
}

void DepthwiseConvolve(const Context& context, const Placement& placement, const Tensor& any_x,
                       const Tensor& weights, const Finish& finish, const Tensor& any_y) {
  const Tensor x = AsImages(any_x);
  const Tensor y = AsImages(any_y);
  const DepthwiseFilters filters(context, placement, weights);
  const ResultImages results(finish, y);
  const int64_t height = y.size(2);
  BalancedFor(y.size(0) * height, 4 * y.size(3) * y.size(1), [&](int64_t begin, int64_t end) {
    for (int64_t image = begin / height; image * height < end; ++image) {
      const Span rows = {std::max<int64_t>(begin - image * height, 0),
                         std::min(end - image * height, height)};
      VisitStorage(x, [&](const auto* images) {
        ConvolveDepthwiseRows({images + image * x.strides()[0],
                               IsNarrow(x),
                               {0, x.size(2)},
                               {0, x.size(3)},
                               x.strides()[2],
                               x.strides()[3]},
                              filters, results, {image, rows, {0, y.size(1)}});
      });
    }
  });
}

}  // namespace caffe::kernels::cpu
