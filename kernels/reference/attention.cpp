#include "kernels/attention.hpp"

#include <cmath>

#include "kernels/softmax.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor CausalSoftmax(const Context& context, const Tensor& x) {
  const int last = x.rank() - 1;
  const int64_t keys = x.size(last);
  const Tensor masked = x.Clone(Layout::kPlain, context.allocator);
  for (int64_t query = 0; query < x.size(last - 1) && query + 1 < keys; ++query) {
    masked.Slice(last - 1, query, 1).Slice(last, query + 1, keys - query - 1).Fill(-HUGE_VAL);
  }
  return kernels::Softmax(context, masked, last);
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(CausalSoftmax);

}  // namespace caffe::kernels
