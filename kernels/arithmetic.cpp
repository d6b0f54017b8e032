#include "kernels/arithmetic.hpp"

#include "base/check.hpp"

namespace caffe::kernels {

Shape ProductShape(const Tensor& a, const Tensor& b) {
  DOPPIO_REQUIRE(a.rank() == 2 && b.rank() == 2 && a.size(1) == b.size(0),
                 "cannot multiply the matrices {} and {}.", a.shape(), b.shape());
  return {a.size(0), b.size(1)};
}

}  // namespace caffe::kernels
