// Assertions that the whole suite shares.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/tensor.hpp"

namespace caffe {

// EXPECT_THAT([&] { ... }, FailsWith("part of", "the message"));
template <typename... Parts>
auto FailsWith(const Parts&... parts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(parts)...));
}

// Holds when the shapes are equal and max|got - want| <= tolerance * max|want| + absolute. So a
// tolerance of 0 asks for equality, and only zeros agree with zeros.
inline testing::AssertionResult Agree(const Tensor& got, const Tensor& want,
                                      double tolerance = 1e-3, double absolute = 0) {
  if (got.shape() != want.shape()) {
    return testing::AssertionFailure() << "shape " << got.shape() << ", not " << want.shape();
  }
  const std::vector<double> actual = got.ToVector<double>();
  const std::vector<double> expected = want.ToVector<double>();
  double largest = 0;
  for (const double value : expected) {
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (actual[i] != expected[i] &&
        !(std::abs(actual[i] - expected[i]) <= tolerance * largest + absolute)) {
      return testing::AssertionFailure()
             << "element " << i << " is " << actual[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

// For the files of test/reference, which hold Caffe's own rounding even where the answer is 0.
inline testing::AssertionResult AgreeWithCaffe(const Tensor& got, const Tensor& want) {
  return Agree(got, want, 1e-3, 1e-5);
}

}  // namespace caffe
