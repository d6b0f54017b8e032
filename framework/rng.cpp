#include "framework/rng.hpp"

#include <cmath>
#include <limits>

#include <boost/random/bernoulli_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_real.hpp>

#include "base/check.hpp"

namespace caffe {
namespace {

template <typename Distribution, typename Element>
void DrawFrom(Distribution distribution, int n, Element* result) {
  rng_t& generator = *caffe_rng();
  std::generate_n(result, n, [&] { return distribution(generator); });
}

}  // namespace

template <typename Dtype>
Dtype caffe_nextafter(Dtype x) {
  return std::nextafter(x, std::numeric_limits<Dtype>::max());
}

template <typename Dtype>
void caffe_rng_uniform(int n, Dtype low, Dtype high, Dtype* result) {
  DOPPIO_REQUIRE(std::isfinite(low) && low <= high && high < std::numeric_limits<Dtype>::max(),
                 "cannot draw numbers from {} to {}.", low, high);
  DrawFrom(boost::uniform_real<Dtype>(low, caffe_nextafter(high)), n, result);
}

template <typename Dtype>
void caffe_rng_gaussian(int n, Dtype mean, Dtype deviation, Dtype* result) {
  DOPPIO_REQUIRE(deviation >= 0, "a standard deviation must not be negative, but it is {}.",
                 deviation);
  DrawFrom(boost::normal_distribution<Dtype>(mean, deviation), n, result);
}

template <typename Dtype, typename Integer>
void caffe_rng_bernoulli(int n, Dtype p, Integer* result) {
  DOPPIO_REQUIRE(p >= 0 && p <= 1, "a probability must be from 0 to 1, but it is {}.", p);
  DrawFrom(boost::bernoulli_distribution<Dtype>(p), n, result);
}

#define DOPPIO_INSTANTIATE_RNG(Dtype)                           \
  template Dtype caffe_nextafter(Dtype);                        \
  template void caffe_rng_uniform(int, Dtype, Dtype, Dtype[]);  \
  template void caffe_rng_gaussian(int, Dtype, Dtype, Dtype[]); \
  template void caffe_rng_bernoulli(int, Dtype, int*);          \
  template void caffe_rng_bernoulli(int, Dtype, unsigned*)
DOPPIO_INSTANTIATE_RNG(float);
DOPPIO_INSTANTIATE_RNG(double);
#undef DOPPIO_INSTANTIATE_RNG

}  // namespace caffe
