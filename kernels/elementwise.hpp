// Functions of one element. Their formulas are in functors.inc.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// A function, with its constants.
struct Elementwise {
  enum Kind {
    kIdentity,
    kAbs,
    kClip,       // To [a, b].
    kElu,        // a (e^x - 1) below zero.
    kExp,        // e^(a x + b).
    kLog,        // c ln(a x + b).
    kPower,      // (a x + b)^c.
    kRelu,       // a x below zero.
    kSigmoid,    //
    kSoftplus,   // ln(1 + e^x).
    kStep,       // 1 above a, else 0.
    kSwish,      // x sigmoid(a x).
    kTanh,       //
    kGelu,       // x times the standard normal CDF of x.
    kGeluTanh,   // The same, with the CDF approximated by tanh.
    kHardSwish,  // x clip(x / 6 + 1 / 2, 0, 1).
    kMish,       // x tanh(ln(1 + e^x)).
    // Rounds to the nearest of the 256 values a (level - b). A tie goes to the even level - b, and
    // NaN to the lowest value. The derivative is taken as 1, and as 0 where the value is clipped.
    kFakeQuantize,
  };

  Elementwise() : Elementwise(kIdentity) {}
  explicit Elementwise(Kind kind, double a = 0, double b = 0, double c = 0)
      : kind(kind), a(a), b(b), c(c) {}

  // Whether the derivative is computed from the function's output, rather than from its input.
  bool DerivativeUsesOutput() const;

  Kind kind;
  double a;
  double b;
  double c;
};

// f(x).
extern Kernel<Tensor(const Context&, const Elementwise& f, const Tensor& x)> Map;

// dy f'(x). `at` is y if f.DerivativeUsesOutput(), else x.
extern Kernel<Tensor(const Context&, const Elementwise& f, const Tensor& at, const Tensor& dy)>
    MapGradient;

}  // namespace kernels
}  // namespace caffe
