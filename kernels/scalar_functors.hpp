// The elementwise functions on single numbers.
#pragma once

#include <cmath>

#include "kernels/elementwise.hpp"

namespace caffe::kernels::scalar {

template <typename T>
T Select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

template <typename T>
T Exp(T x) {
  return std::exp(x);
}

template <typename T>
T Log(T x) {
  return std::log(x);
}

template <typename T>
T Pow(T x, double exponent) {
  return std::pow(x, static_cast<T>(exponent));
}

template <typename T>
T Tanh(T x) {
  return std::tanh(x);
}

#include "kernels/functors.inc"
#include "kernels/lstm_cell.inc"

}  // namespace caffe::kernels::scalar
