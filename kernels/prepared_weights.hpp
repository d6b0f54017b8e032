// Weights packed in formats that kernels read faster than Caffe's layout.
#pragma once

#include <memory>
#include <utility>

#include "base/tensor.hpp"
#include "kernels/epilogue.hpp"
#include "kernels/rounding.hpp"

namespace caffe {
namespace kernels {

// The Rounding to uint8 for `input`. Throws unless that has one scale, and a zero point in range.
Rounding ByteRounding(Quantization input);

// A blob stores one of these instead of its tensor, so the weights are still in memory only once.
// It is immutable, and any number of threads may read it.
class PreparedWeights {
 public:
  explicit PreparedWeights(const Shape& shape) : shape_(shape) {}
  virtual ~PreparedWeights() = default;

  const Shape& shape() const { return shape_; }
  // The unpacked weights, row-major and in float32.
  virtual Tensor Restore() const = 0;
  // What the input of a product with these weights is rounded to, on every back end.
  virtual Rounding input() const { return {}; }

 private:
  Shape shape_;
};

// Filters in int8, for an input that is rounded to uint8.
class QuantizedWeights : public PreparedWeights {
 public:
  static constexpr int kBytesPerWord = 4;

  // weights: (K, C, kernel...) in int8, with one scale, or one for each filter, and zero points of
  // 0. `input` has one scale. Throws for anything else.
  QuantizedWeights(const Tensor& weights, const Quantization& input);

  Tensor Restore() const override { return Integers().WithQuantization(of_weights_).Dequantize(); }
  Rounding input() const override { return input_; }

  const Quantization& of_weights() const { return of_weights_; }
  // The int8 values, without their scales.
  virtual Tensor Integers() const { return integers_; }
  // Converts the integer accumulator to the floating-point result.
  const ChannelAffine& to_real() const { return to_real_; }

 protected:
  // For a subclass that stores the integers in another format.
  void DropIntegers() { integers_ = Tensor(); }

 private:
  Quantization of_weights_;
  Rounding input_;
  Tensor integers_;
  ChannelAffine to_real_;
};

// A matrix whose blob is (inputs, outputs), while kernels read a filter for each output.
class TransposedWeights : public PreparedWeights {
 public:
  explicit TransposedWeights(std::shared_ptr<const PreparedWeights> filters)
      : PreparedWeights({filters->shape()[1], filters->shape()[0]}), filters_(std::move(filters)) {}

  Tensor Restore() const override { return filters_->Restore().Transposed().Clone(); }
  Rounding input() const override { return filters_->input(); }

  const std::shared_ptr<const PreparedWeights>& filters() const { return filters_; }

 private:
  std::shared_ptr<const PreparedWeights> filters_;
};

}  // namespace kernels
}  // namespace caffe
