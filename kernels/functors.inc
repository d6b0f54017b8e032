// The value and the derivative of each elementwise function, written once for every back end.
//
// T is a number or a vector of numbers. A back end includes this file in a namespace that has
// Select, Erf, Exp, Log, Pow, Round and Tanh for its T. Derivative takes the function's result
// where kFromOutput says so, which lets the argument be overwritten, and otherwise the argument.

template <typename T>
struct IdentityFunctor {
  static constexpr bool kFromOutput = true;
  DOPPIO_PORTABLE T Value(T x) const { return x; }
  DOPPIO_PORTABLE T Derivative(T y) const { return T(1); }
};

template <typename T>
struct AbsFunctor {
  static constexpr bool kFromOutput = false;
  // Adding zero turns -0 into 0.
  DOPPIO_PORTABLE T Value(T x) const { return Select(x < T(0), T(0) - x, x + T(0)); }
  DOPPIO_PORTABLE T Derivative(T x) const {
    return Select(x < T(0), T(-1), Select(x > T(0), T(1), T(0)));
  }
};

template <typename T>
struct ClipFunctor {
  static constexpr bool kFromOutput = false;
  T low;
  T high;
  DOPPIO_PORTABLE T Value(T x) const { return Select(x < low, low, Select(x > high, high, x)); }
  DOPPIO_PORTABLE T Derivative(T x) const {
    return Select(x < low, T(0), Select(x > high, T(0), T(1)));
  }
};

template <typename T>
struct EluFunctor {
  static constexpr bool kFromOutput = false;
  T alpha;
  DOPPIO_PORTABLE T Value(T x) const { return Select(x > T(0), x, alpha * (Exp(x) - T(1))); }
  DOPPIO_PORTABLE T Derivative(T x) const { return Select(x > T(0), T(1), alpha * Exp(x)); }
};

template <typename T>
struct ExpFunctor {
  static constexpr bool kFromOutput = true;
  T scale;
  T shift;
  DOPPIO_PORTABLE T Value(T x) const { return Exp(scale * x + shift); }
  DOPPIO_PORTABLE T Derivative(T y) const { return scale * y; }
};

template <typename T>
struct LogFunctor {
  static constexpr bool kFromOutput = false;
  T scale;
  T shift;
  T factor;
  DOPPIO_PORTABLE T Value(T x) const { return factor * Log(scale * x + shift); }
  DOPPIO_PORTABLE T Derivative(T x) const { return factor * scale / (scale * x + shift); }
};

template <typename T>
struct PowerFunctor {
  static constexpr bool kFromOutput = false;
  T scale;
  T shift;
  double power;
  bool constant;  // The scale or the power is 0.
  DOPPIO_PORTABLE T Value(T x) const { return Raised(x, power); }
  DOPPIO_PORTABLE T Derivative(T x) const {
    return constant ? T(0) : T(power) * scale * Raised(x, power - 1);
  }

  DOPPIO_PORTABLE T Raised(T x, double exponent) const {
    const T base = scale * x + shift;
    if (exponent == 0 || exponent == 1) {
      return exponent == 0 ? T(1) : base;
    }
    return exponent == 2 ? base * base : Pow(base, exponent);
  }
};

// With a slope that is not negative, the result has the sign of the argument.
template <typename T, bool kKeepsSign>
struct ReluFunctor {
  static constexpr bool kFromOutput = kKeepsSign;
  T negative_slope;
  // Adding zero turns -0 into 0.
  DOPPIO_PORTABLE T Value(T x) const { return Select(x > T(0), x, negative_slope * x + T(0)); }
  DOPPIO_PORTABLE T Derivative(T at) const { return Select(at > T(0), T(1), negative_slope); }
};

// With a slope of 0, which must not turn minus infinity into NaN.
template <typename T>
struct RectifierFunctor {
  static constexpr bool kFromOutput = true;
  DOPPIO_PORTABLE T Value(T x) const { return Select(x < T(0), T(0), x + T(0)); }
  DOPPIO_PORTABLE T Derivative(T y) const { return Select(y > T(0), T(1), T(0)); }
};

template <typename T>
struct SigmoidFunctor {
  static constexpr bool kFromOutput = true;
  DOPPIO_PORTABLE T Value(T x) const { return T(1) / (T(1) + Exp(T(0) - x)); }
  DOPPIO_PORTABLE T Derivative(T y) const { return y * (T(1) - y); }
};

template <typename T>
struct SoftplusFunctor {
  static constexpr bool kFromOutput = false;
  DOPPIO_PORTABLE T Value(T x) const {
    return Select(x > T(0), x, T(0)) + Log(T(1) + Exp(T(0) - AbsFunctor<T>().Value(x)));
  }
  DOPPIO_PORTABLE T Derivative(T x) const { return SigmoidFunctor<T>().Value(x); }
};

template <typename T>
struct StepFunctor {
  static constexpr bool kFromOutput = true;
  T threshold;
  DOPPIO_PORTABLE T Value(T x) const { return Select(x > threshold, T(1), T(0)); }
  DOPPIO_PORTABLE T Derivative(T y) const { return T(0); }
};

template <typename T>
struct SwishFunctor {
  static constexpr bool kFromOutput = false;
  T beta;
  DOPPIO_PORTABLE T Value(T x) const { return x * SigmoidFunctor<T>().Value(beta * x); }
  DOPPIO_PORTABLE T Derivative(T x) const {
    const T gate = SigmoidFunctor<T>().Value(beta * x);
    return gate * (T(1) + beta * x * (T(1) - gate));
  }
};

template <typename T>
struct TanhFunctor {
  static constexpr bool kFromOutput = true;
  DOPPIO_PORTABLE T Value(T x) const { return Tanh(x); }
  DOPPIO_PORTABLE T Derivative(T y) const { return T(1) - y * y; }
};

template <typename T>
struct GeluFunctor {
  static constexpr bool kFromOutput = false;
  DOPPIO_PORTABLE T Value(T x) const { return x * Below(x); }
  DOPPIO_PORTABLE T Derivative(T x) const {
    return Below(x) + x * T(M_2_SQRTPI * M_SQRT1_2 / 2) * Exp(T(-0.5) * x * x);
  }

  DOPPIO_PORTABLE T Below(T x) const { return T(0.5) + T(0.5) * Erf(T(M_SQRT1_2) * x); }
};

// Written with a sigmoid, as (1 + tanh(u)) / 2 is sigmoid(2 u).
template <typename T>
struct GeluTanhFunctor {
  static constexpr bool kFromOutput = false;
  static constexpr double kLinear = 2 * M_2_SQRTPI * M_SQRT1_2;
  static constexpr double kCubic = 0.044715 * kLinear;
  DOPPIO_PORTABLE T Value(T x) const { return x * Gate(x); }
  DOPPIO_PORTABLE T Derivative(T x) const {
    const T gate = Gate(x);
    return gate + x * gate * (T(1) - gate) * (T(kLinear) + T(3 * kCubic) * x * x);
  }

  DOPPIO_PORTABLE T Gate(T x) const {
    return SigmoidFunctor<T>().Value(x * (T(kLinear) + T(kCubic) * x * x));
  }
};

template <typename T>
struct HardSwishFunctor {
  static constexpr bool kFromOutput = false;
  DOPPIO_PORTABLE T Value(T x) const {
    return x * ClipFunctor<T>{T(0), T(1)}.Value(x * T(1.0 / 6) + T(0.5));
  }
  DOPPIO_PORTABLE T Derivative(T x) const {
    return Select(x > T(-3), Select(x < T(3), x * T(1.0 / 3) + T(0.5), T(1)), T(0));
  }
};

// With e = e^x and n = e (e + 2), tanh(ln(1 + e)) is n / (n + 2). From x = 20 on that rounds to 1.
template <typename T>
struct MishFunctor {
  static constexpr bool kFromOutput = false;
  DOPPIO_PORTABLE T Value(T x) const { return x * Gate(Growth(x)); }
  DOPPIO_PORTABLE T Derivative(T x) const {
    const T e = Growth(x);
    const T gate = Gate(e);
    return gate + x * (T(1) - gate * gate) * e / (T(1) + e);
  }

  DOPPIO_PORTABLE T Growth(T x) const { return Exp(Select(x > T(20), T(20), x)); }
  DOPPIO_PORTABLE T Gate(T e) const {
    const T n = e * (e + T(2));
    return n / (n + T(2));
  }
};

template <typename T>
struct FakeQuantizeFunctor {
  static constexpr bool kFromOutput = false;
  T scale;
  T zero_point;
  DOPPIO_PORTABLE T Value(T x) const {
    const T level = Level(x);
    return (Select(level > T(255), T(255), Select(level > T(0), level, T(0))) - zero_point) * scale;
  }
  DOPPIO_PORTABLE T Derivative(T x) const {
    return ClipFunctor<T>{T(0), T(255)}.Derivative(Level(x));
  }

  DOPPIO_PORTABLE T Level(T x) const { return Round(x / scale) + zero_point; }
};

// Calls `visit` with the functor of `f`.
template <typename T, typename Visitor>
void VisitFunctor(const Elementwise& f, const Visitor& visit) {
  switch (f.kind) {
    case Elementwise::kIdentity:
      return visit(IdentityFunctor<T>{});
    case Elementwise::kAbs:
      return visit(AbsFunctor<T>{});
    case Elementwise::kClip:
      return visit(ClipFunctor<T>{T(f.a), T(f.b)});
    case Elementwise::kElu:
      return visit(EluFunctor<T>{T(f.a)});
    case Elementwise::kExp:
      return visit(ExpFunctor<T>{T(f.a), T(f.b)});
    case Elementwise::kLog:
      return visit(LogFunctor<T>{T(f.a), T(f.b), T(f.c)});
    case Elementwise::kPower:
      return visit(PowerFunctor<T>{T(f.a), T(f.b), f.c, f.a * f.c == 0});
    case Elementwise::kRelu:
      if (f.a == 0) {
        return visit(RectifierFunctor<T>{});
      }
      return f.a > 0 ? visit(ReluFunctor<T, true>{T(f.a)}) : visit(ReluFunctor<T, false>{T(f.a)});
    case Elementwise::kSigmoid:
      return visit(SigmoidFunctor<T>{});
    case Elementwise::kSoftplus:
      return visit(SoftplusFunctor<T>{});
    case Elementwise::kStep:
      return visit(StepFunctor<T>{T(f.a)});
    case Elementwise::kSwish:
      return visit(SwishFunctor<T>{T(f.a)});
    case Elementwise::kTanh:
      return visit(TanhFunctor<T>{});
    case Elementwise::kGelu:
      return visit(GeluFunctor<T>{});
    case Elementwise::kGeluTanh:
      return visit(GeluTanhFunctor<T>{});
    case Elementwise::kHardSwish:
      return visit(HardSwishFunctor<T>{});
    case Elementwise::kMish:
      return visit(MishFunctor<T>{});
    case Elementwise::kFakeQuantize:
      return visit(FakeQuantizeFunctor<T>{T(f.a), T(f.b)});
  }
}
