// The two steps of a p-norm. The caller sums the results of the first, and passes the sum to the
// second.
#pragma once

#include <cstdint>

#include "layers/operators/node.hpp"

namespace caffe::operators {

// |x|^p.
Value AbsolutePower(Value x, int64_t p);

// sum^(1/p), of a sum that is not negative. Where that is 0, the result is `at_zero`, and its
// gradient is 0 rather than infinite.
Value RootOfSum(Value sum, int64_t p, double at_zero = 0);

}  // namespace caffe::operators
