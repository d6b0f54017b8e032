// Arithmetic with the layers of Caffe 1.0. Operands broadcast as in NumPy.
#pragma once

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::compose {

// False for any blob.
bool IsAllZeros(const Operand& x);

// (scale * x + shift) ^ power.
Operand Powered(NetBuilder& net, const Operand& x, float scale, float shift, float power = 1);

// `value`, in the shape of x and with any batch size that x has. x may be infinite or NaN.
Operand Filled(NetBuilder& net, const Operand& x, float value);
// Broadcasts x to a blob with the shape of `model`, which must be a blob.
Operand BroadcastLike(NetBuilder& net, const Operand& x, const Operand& model);

// Whether training may change an operand that is a constant.
enum class Constants { kFixed, kLearned };

Operand Sum(NetBuilder& net, const Operand& a, const Operand& b, Constants = Constants::kFixed);
Operand Product(NetBuilder& net, const Operand& a, const Operand& b, Constants = Constants::kFixed);
Operand Difference(NetBuilder& net, const Operand& a, const Operand& b);
Operand Quotient(NetBuilder& net, const Operand& a, const Operand& b);
Operand Larger(NetBuilder& net, const Operand& a, const Operand& b);
Operand Negated(NetBuilder& net, const Operand& x);

enum class Reduction { kSum, kMean, kMax };

// Leaves a size of 1 at each of `axes`.
Operand Reduced(NetBuilder& net, Reduction how, const Operand& x, const Shape& axes);

// (x - mean) / sqrt(variance + eps), over `axes`.
Operand Standardized(NetBuilder& net, const Operand& x, const Shape& axes, float eps);

// BatchNorm with these statistics. Valid only for inference.
Operand BatchNormalized(NetBuilder& net, const Operand& x, const Tensor& mean,
                        const Tensor& variance, float eps, const std::string& more_options = "");

}  // namespace caffe::compose
